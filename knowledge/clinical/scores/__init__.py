"""The established scores beside our advice."""
