"""Records between clones: sending, receiving, following a pull, and taking back."""
