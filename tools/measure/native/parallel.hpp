// The loops of the ports, as OpenMP under a C++ compiler and as CUDA under nvcc. Memory and
// status() come from the runner's loops.cuh, which is included first.
#pragma once

#ifdef __CUDACC__

#define BODY [=] __device__

template <class Body> __global__ void each_kernel(int count, Body body) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        body(i);
    }
}

template <class Body> __global__ void grid_kernel(int rows, int columns, Body body) {
    const int i = blockIdx.y * blockDim.y + threadIdx.y;
    const int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < rows && j < columns) {
        body(i, j);
    }
}

template <class Body> void for_each(int count, Body body) {
    each_kernel<<<(count + 255) / 256, 256>>>(count, body);
}

template <class Body> void for_grid(int rows, int columns, Body body) {
    grid_kernel<<<dim3((columns + 31) / 32, (rows + 7) / 8), dim3(32, 8)>>>(rows, columns, body);
}

#else

#define BODY [=]

template <class Body> void for_each(int count, Body body) {
#pragma omp parallel for firstprivate(body)
    for (int i = 0; i < count; ++i) {
        body(i);
    }
}

template <class Body> void for_grid(int rows, int columns, Body body) {
#pragma omp parallel for firstprivate(body)
    for (int i = 0; i < rows; ++i) {
        // No kernel reads what another index writes, which is what `restrict` would say.
#pragma GCC ivdep
        for (int j = 0; j < columns; ++j) {
            body(i, j);
        }
    }
}

#endif

/// Exports `NAME_float64` and `NAME_float32`, which run all iterations of the function template
/// NAME.
#define EXPORT_AS(name, suffix, Real)                                                              \
    extern "C" int name##_##suffix(void** buffers, const double* params, long iterations) {        \
        for (long iteration = 0; iteration < iterations; ++iteration) {                            \
            name(reinterpret_cast<Real**>(buffers), params);                                       \
        }                                                                                          \
        return status();                                                                           \
    }
#define EXPORT(name) EXPORT_AS(name, float64, double) EXPORT_AS(name, float32, float)
