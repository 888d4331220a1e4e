/* heat N STEPS: heat spreads over an N by N plate. docs/trace.md takes it through to a verdict. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void warm(int n, double* plate) {
    for (int i = 0; i < n; ++i) {
        for (int j = 0; j < n; ++j) {
            plate[i * n + j] = exp(-hypot(i - n / 2.0, j - n / 2.0) / n);
        }
    }
}

static void diffuse(int n, const double* old, double* next) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; ++i) {
        for (int j = 1; j < n - 1; ++j) {
            const int at = i * n + j;
            next[at] = 0.25 * (old[at - n] + old[at + n] + old[at - 1] + old[at + 1]);
        }
    }
}

int main(int argc, char** argv) {
    const int n = argc > 2 ? atoi(argv[1]) : 2000;
    const int steps = argc > 2 ? atoi(argv[2]) : 500;
    double* plates = calloc(2 * (size_t)n * n, sizeof(double));
    if (plates == NULL) {
        return 1;
    }
    double* plate[2] = {plates, plates + (size_t)n * n};
    warm(n, plate[0]);
    for (int step = 0; step < steps; ++step) {
        diffuse(n, plate[step % 2], plate[1 - step % 2]);
    }
    printf("centre %.6f\n", plate[steps % 2][n / 2 * n + n / 2]);
    free(plates);
    return 0;
}
