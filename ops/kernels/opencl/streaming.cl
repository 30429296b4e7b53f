// Aligned packets for a CPU device's tight loops. With STREAMS, stores go past the caches, which saves reading their
// lines first. Only compilers that have these hints get them.

#if STREAMS && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define STORE_WHOLE __builtin_nontemporal_store
#define FETCH_AHEAD(pointer) __builtin_prefetch((const void*)((size_t)(pointer) + 4096))
#else
#define STORE_WHOLE(packet, to) (*(to) = (packet))
#define FETCH_AHEAD(pointer)
#endif

INLINE values_t load_whole(global const stored_t* from) {
    const Coding none = {0};
    return decode(*(global const packet_t*)from, none);
}

INLINE void store_whole(values_t values, global stored_t* to) {
    const Coding none = {0};
    STORE_WHOLE(encode(values, none), (global packet_t*)to);
}
