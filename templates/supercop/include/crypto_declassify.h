void crypto_declassify(void *bytes, unsigned long long length);
