"""Results as people see them: charts, the HTML report, and the wording that they share."""
