// The functions looked up in libfabric, as F(result, name, parameters, symbol version).
F(int, fi_getinfo, (uint32_t, const char *, const char *, uint64_t, const struct fi_info *, struct fi_info **), "FABRIC_1.3")
F(struct fi_info *, fi_dupinfo, (const struct fi_info *), "FABRIC_1.3")
F(void, fi_freeinfo, (struct fi_info *), "FABRIC_1.3")
F(int, fi_fabric, (struct fi_fabric_attr *, struct fid_fabric **, void *), "FABRIC_1.1")
F(uint32_t, fi_version, (void), "FABRIC_1.0")
F(const char *, fi_strerror, (int), "FABRIC_1.0")
