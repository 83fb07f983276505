"""The CDS Hooks service, which offers Lexmed to a record system when a patient has an abdominal complaint."""
