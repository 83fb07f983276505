"""What a fitted version is held to before it is published."""
