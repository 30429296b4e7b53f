"""The backend `torch`, which starts at backend.py."""
