"""Steps, records, settings and format versions. No I/O."""
