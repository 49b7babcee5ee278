"""What a language server does not tell: signatures, and what kind of use a reference is."""
