#include "machine/calibration_run.hpp"

#include <fmt/format.h>

namespace gpuadvise::probe {
namespace {

/// Old enough for every driver since 2017 to compile, for any card from Maxwell on.
constexpr const char* fixed_kernels = R"(.version 6.0
.target sm_50
.address_size 64

.visible .entry nothing() {
    ret;
}

// a = b + 3 c, two doubles a thread. The three arrays follow each other, `bytes` apart.
.visible .entry triad(.param .u64 data, .param .u64 bytes) {
    .reg .u32 %block, %width, %thread, %index;
    .reg .u64 %a, %b, %c, %gap, %offset;
    .reg .f64 %x<2>, %y<2>;
    ld.param.u64 %a, [data];
    ld.param.u64 %gap, [bytes];
    cvta.to.global.u64 %a, %a;
    mov.u32 %block, %ctaid.x;
    mov.u32 %width, %ntid.x;
    mov.u32 %thread, %tid.x;
    mad.lo.u32 %index, %block, %width, %thread;
    mul.wide.u32 %offset, %index, 16;
    add.u64 %a, %a, %offset;
    add.u64 %b, %a, %gap;
    add.u64 %c, %b, %gap;
    ld.global.v2.f64 {%x0, %x1}, [%b];
    ld.global.v2.f64 {%y0, %y1}, [%c];
    fma.rn.f64 %x0, %y0, 3.0, %x0;
    fma.rn.f64 %x1, %y1, 3.0, %x1;
    st.global.v2.f64 [%a], {%x0, %x1};
    ret;
}
)";

/// Independent chains. Their sum is never negative, so nothing is stored.
constexpr const char* multiply_add_kernel = R"(
.visible .entry multiply_add_{type}(.param .u64 data, .param .u64 rounds) {{
    .reg .pred %p;
    .reg .u32 %thread, %left;
    .reg .u64 %address, %rounds;
    .reg .{type} %x<{chains}>, %step;
    ld.param.u64 %rounds, [rounds];
    cvt.u32.u64 %left, %rounds;
    mov.u32 %thread, %tid.x;
    cvt.rn.{type}.u32 %step, %thread;
    mul.{type} %step, %step, 0.001;
{start}again:
{round}    sub.u32 %left, %left, 1;
    setp.ne.u32 %p, %left, 0;
    @%p bra again;
{sum}    setp.lt.{type} %p, %step, 0.0;
    ld.param.u64 %address, [data];
    cvta.to.global.u64 %address, %address;
    @%p st.global.{type} [%address], %step;
    ret;
}}
)";

std::string multiply_add_ptx(std::string_view type) {
    constexpr int chains = 8;
    std::string start;
    std::string sum;
    for (int chain = 0; chain < chains; ++chain) {
        start += fmt::format("    add.{} %x{}, %step, {}.5;\n", type, chain, chain);
        sum += fmt::format("    add.{} %step, %step, %x{};\n", type, chain);
    }
    std::string round;
    for (int i = 0; i < operations_a_round / 2; ++i) {
        round += fmt::format("    fma.rn.{0} %x{1}, %x{1}, 0.75, %step;\n", type, i % chains);
    }
    return fmt::format(fmt::runtime(multiply_add_kernel), fmt::arg("type", type),
                       fmt::arg("chains", chains), fmt::arg("start", start),
                       fmt::arg("round", round), fmt::arg("sum", sum));
}

} // namespace

std::string calibration_ptx() {
    return fixed_kernels + multiply_add_ptx("f32") + multiply_add_ptx("f64");
}

} // namespace gpuadvise::probe
