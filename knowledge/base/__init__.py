"""What a knowledge base is, and its files."""
