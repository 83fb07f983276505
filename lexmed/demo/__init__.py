"""What only `lexmed demo` shows: synthetic people and patients, and a stand-in record system."""
