"""The JSON API, built with Django Ninja, and the pages for its reference and for personal tokens."""
