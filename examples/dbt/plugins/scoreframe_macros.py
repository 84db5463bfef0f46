from dbt.adapters.duckdb.plugins import BasePlugin

import scoreframe as sf


class Plugin(BasePlugin):
    def configure_connection(self, connection):
        # dbt runs each model on a cursor of its own, which would not see temporary macros.
        sf.register(connection, persistent=True)
