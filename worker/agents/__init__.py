"""The coding agents on this home: connecting them, and checking that rules reach them."""
