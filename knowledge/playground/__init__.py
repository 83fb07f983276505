"""A page on which admins try the engine on rules or networks of their own. It never touches the knowledge."""
