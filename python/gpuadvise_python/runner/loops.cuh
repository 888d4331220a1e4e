// The loops that stages are made of. c++ runs them with OpenMP, and nvcc as CUDA kernels.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <map>

#ifdef __CUDACC__
#define DEVICE __device__
constexpr bool on_gpu = true;
static cudaStream_t stream;

template <class F> __global__ void kernel(long rows, long columns, F element) {
    const long k = blockIdx.x * 256L + threadIdx.x;
    if (k < rows * columns) {
        element(rows == 1 ? 0 : k / columns, rows == 1 ? k : k % columns);
    }
}
template <class F> void each(long rows, long columns, F element) {
    kernel<<<(rows * columns + 255) / 256, 256, 0, stream>>>(rows, columns, element);
}
static int status() {
    return cudaGetLastError();
}
extern "C" int reserve(void** address, long bytes, bool pinned) {
    return pinned ? cudaMallocHost(address, bytes) : cudaMalloc(address, bytes);
}
extern "C" int release(void* address) {
    return cudaFree(address);
}
extern "C" int transfer(void* to, const void* from, long bytes, bool wait) {
    const int error = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
    return error == 0 && wait ? cudaStreamSynchronize(stream) : error;
}
extern "C" int finish() {
    return cudaDeviceSynchronize();
}
extern "C" int use_stream(int number) {
    static cudaStream_t streams[2];
    const int error = streams[number] ? 0 : cudaStreamCreate(&streams[number]);
    stream = streams[number];
    return error;
}
#else
#include <omp.h>
#define DEVICE
constexpr bool on_gpu = false;

template <class F> void each(long rows, long columns, F element) {
    const long parts = rows < 4 * omp_get_max_threads() ? omp_get_max_threads() : 1;
#pragma omp parallel for firstprivate(element)
    for (long k = 0; k < rows * parts; ++k) {
        const long row = k / parts, part = k % parts, end = columns * (part + 1) / parts;
#pragma GCC ivdep
        for (long column = columns * part / parts; column < end; ++column) {
            element(row, column);
        }
    }
}
static int status() {
    return 0;
}
#endif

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
