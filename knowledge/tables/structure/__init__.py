"""Where in a sheet the headers, the patients and the summaries stand."""
