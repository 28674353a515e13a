"""The pair loop. It knows no domain."""
