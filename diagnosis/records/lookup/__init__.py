"""Finding, comparing and exporting what is stored."""
