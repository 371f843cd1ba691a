"""Compares tensors and states claims about them. Knows neither cargo nor Sphinx."""
