"""Many documents in a few flat arrays, as kernels and Arrow both hold them."""
