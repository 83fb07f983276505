"""Record systems: FHIR, SMART App Launch, CDS Hooks, and the client that they share."""
