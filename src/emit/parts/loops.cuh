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
extern "C" int transfer(void* to, const void* from, long bytes, bool wait) {
    const int error = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
    return error == 0 && wait ? cudaStreamSynchronize(stream) : error;
}
extern "C" int finish() {
    return cudaDeviceSynchronize();
}
extern "C" int use_stream(int number) { // only: overlap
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
