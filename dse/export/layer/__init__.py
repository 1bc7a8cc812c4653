"""dse_crypto.h: a layer over the kernels that takes any buffers, and leaves no secrets in memory."""
