template <class T> struct ReadPart {
    const T* parts;
    long row_step, column_step;
    DEVICE T operator()(long row, long column) const {
        return parts[row * row_step + column * column_step];
    }
};

template <class T, class Combine, class F> struct ReducePart {
    T* to;
    long rows, parts, length;
    bool across;
    Combine combine;
    F element;
    DEVICE void operator()(long a, long b) const {
        const long row = across ? b : a, part = across ? a : b;
        const bool strided = on_gpu && !across;
        const long first = strided ? part : length * part / parts, step = strided ? parts : 1;
        const long end = strided ? length : length * (part + 1) / parts;
        T total = element(row, first);
        for (long k = first + step; k < end; k += step) {
            total = combine(total, element(row, k));
        }
        to[a * (across ? rows : parts) + b] = total;
    }
};

// out[row] combines a row's `length` elements: in parts, and then the parts. With `across`,
// neighbouring rows lie side by side in memory, and are read together.
template <class T, class Combine, class F>
void reduce(T* out, long rows, long length, bool across, Combine combine, F element) {
    long parts = (length + 63) / 64;
#ifdef __CUDACC__
    parts = across ? parts : std::min(parts, std::max(32L, (1L << 20) / rows));
    static std::map<std::pair<long, cudaStream_t>, T*> scratch;
    T*& kept = scratch[{rows * parts, stream}];
    if (parts > 1 && !kept && cudaMalloc(&kept, rows * parts * sizeof(T)) != 0) {
        return;
    }
#else
    parts = across ? parts : std::min(parts, 1 + (omp_get_max_threads() - 1) / rows);
    static std::map<long, T*> scratch;
    T*& kept = scratch[rows * parts];
    kept = parts > 1 && !kept ? new T[rows * parts] : kept;
#endif
    T* to = parts > 1 ? kept : out;
    const ReducePart<T, Combine, F> part{to, rows, parts, length, across, combine, element};
    each(across ? parts : rows, across ? rows : parts, part);
    if (parts > 1) {
        const ReadPart<T> read{to, across ? 1 : parts, across ? rows : 1};
        reduce(out, rows, parts, across, combine, read);
    }
}
