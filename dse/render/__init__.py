"""Pure rendering: definitions and knob values in, named texts out."""
