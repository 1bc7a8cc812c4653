"""Design-space exploration of RISC-V cryptography extensions."""
