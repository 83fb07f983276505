"""Which patients meet criteria: `signatures` holds the conditions that each meets, and `matcher` combines them."""
