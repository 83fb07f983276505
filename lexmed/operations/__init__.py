"""Running an installation: its storage, its exposure to the network, logs, health checks and backups."""
