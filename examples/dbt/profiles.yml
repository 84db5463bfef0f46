churn:
  target: local
  outputs:
    local:
      type: duckdb
      path: churn.duckdb
      module_paths: [plugins]
      plugins:
        - module: scoreframe_macros
