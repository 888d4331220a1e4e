#include "plan/planned.hpp"
#include "program/lower.hpp"
#include "support/catch.hpp"

#include <array>

using namespace gpuadvise;

// Shapes and types of the functions that the libraries have are in the differential test.
namespace {

struct Totals {
    double kernels = 0;
    double launches = 0;
    double flops = 0;
    double read = 0;
    double written = 0;
    double views = 0;
    double workspace = 0;
};

Totals totals_of(const std::string& code, const std::string& runtime = "pytorch") {
    const profiles::Traits like_torch{.allocates = true, .fuses_library_calls = true};
    const test::Planned planned(R"({"runtime": ")" + runtime +
                                    R"(", "stages": [{"name": "s", "code": ")" + code + "\"}]}",
                                runtime == "jax" ? test::fusing : like_torch);
    Totals totals{.views = planned.plan.calls.front().kernels.block.views};
    for (const plan::Kernel& kernel : planned.kernels()) {
        totals.kernels += 1;
        totals.launches += 1 + kernel.helpers;
        totals.workspace += kernel.workspace;
        totals.flops += kernel.flops;
        totals.read += kernel.read_bytes;
        totals.written += kernel.write_bytes;
    }
    return totals;
}

} // namespace

TEST_CASE("PyTorch runs a layer as one kernel") {
    const std::string code =
        GENERATE("F.gelu(fp32[64, 32])", "F.softplus(fp32[64, 32])", "F.dropout(fp32[64, 32])",
                 "F.layer_norm(fp32[64, 32], (32,), fp32[32], fp32[32])",
                 "F.linear(fp32[64, 8], fp32[32, 8], fp32[32])",
                 "F.scaled_dot_product_attention(fp32[64, 32], fp32[9, 32], fp32[9, 32])");
    CAPTURE(code);
    CHECK(totals_of(code).kernels == 1);
    CHECK(totals_of(code).written == 64 * 32 * 4);
}

TEST_CASE("only a convolution that cuDNN reorders has a workspace") {
    const auto workspace = [](const std::string& weights) {
        return totals_of("F.conv2d(fp32[2, 8, 10, 10], " + weights + ")").workspace;
    };
    CHECK(workspace("fp32[4, 8, 3, 3]") == 4 * (2 * 8 * 100 + 4 * 8 * 9 + 2 * 4 * 64));
    CHECK(workspace("fp32[4, 8, 1, 1], stride=2") > 0);
    CHECK(workspace("fp32[4, 8, 1, 1]") == 0);
    CHECK(workspace("fp32[8, 1, 3, 3], groups=8") == 0);
}

TEST_CASE("a search of a k-d tree visits few points, until the dimensions are many") {
    const auto visited = [](int dimensions) {
        const std::string d = std::to_string(dimensions);
        const std::string code =
            "scipy.spatial.KDTree(fp64[100000, " + d + "]).query(fp64[1, " + d + "], k=4)";
        return totals_of(code, "numpy").flops / 3 / dimensions;
    };
    CHECK(visited(2) < 100);
    CHECK(visited(20) == 100000);
}

TEST_CASE("a convolution's gradients each take the arithmetic of the forward pass") {
    const double forward = 2.0 * (2 * 6 * 4 * 4) * (2 * 3 * 3);
    CHECK(totals_of("F.conv2d(fp32[2, 4, 9, 9], fp32[6, 2, 3, 3], stride=2, groups=2)").flops ==
          forward);
    CHECK(totals_of("F.conv_transpose2d(fp32[2, 6, 4, 4], fp32[6, 2, 3, 3], stride=2, groups=2)")
              .flops == Approx(forward));
    const std::string back =
        "aten.convolution_backward(fp32[2, 6, 4, 4], fp32[2, 4, 9, 9], fp32[6, 2, 3, 3], ";
    CHECK(totals_of(back + "(False, True, False))").flops == Approx(forward));
    CHECK(totals_of(back + "(True, True, False))").flops == Approx(2 * forward));
    CHECK(totals_of("lax.convolution(fp32[2, 9, 9, 4], fp32[3, 3, 2, 6], result=fp32[2, 4, 4, 6], "
                    "channels=6, groups=2)",
                    "jax")
              .flops == forward);
}

TEST_CASE("fused attention never stores the scores") {
    const std::string operands = "(fp32[4, 1024, 8], fp32[4, 1024, 8], fp32[4, 1024, 8]";
    const Totals forward = totals_of("F.scaled_dot_product_attention" + operands + ")");
    const Totals backward = totals_of("aten.attention_backward" + operands + ")");
    CHECK(backward.written == 3 * forward.written);
    CHECK(backward.flops == 2.5 * forward.flops);
    CHECK(totals_of("F.scaled_dot_product_attention" + operands + ", is_causal=True)").flops <
          0.6 * forward.flops);
}

TEST_CASE("only a wide recurrent layer launches kernels at every step") {
    const std::string layer = GENERATE("lstm", "gru", "rnn", "aten.lstm_backward",
                                       "aten.gru_backward", "aten.rnn_backward");
    const auto launches = [&](const std::string& rest) {
        return totals_of(layer + "(fp32[" + rest + ")").launches;
    };
    CAPTURE(layer);
    CHECK(launches("100, 4, 8], 64") == launches("10, 4, 8], 64"));
    CHECK(launches("100, 4, 8], 512, 2") - launches("10, 4, 8], 512, 2") == 90 * 2 * 2);
}

TEST_CASE("a traced kernel moves what its class moves") {
    CHECK(totals_of("aten.elementwise('f', fp32[100], bool[100])").read == 500);
    CHECK(totals_of("aten.elementwise('f', result=(fp32[100], int64[100]))").written == 1200);
    CHECK(totals_of("aten.reduction('f', fp32[10, 100], result=fp32[10])").written == 40);
    CHECK(totals_of("aten.gathered(fp32[9000, 8], int64[10], result=fp32[10, 8], run=8)").read ==
          320 + 80);
    CHECK(totals_of("aten.scattered(fp32[9000, 8], fp32[10, 8], int64[10], run=8)").written == 320);
    CHECK(totals_of("aten.foreach('add_', fp32[100], fp32[100], tensors=100)").launches == 3);
}

TEST_CASE("autograd and optimisers cost the host time, and start no kernel") {
    const Totals counted = totals_of("aten.overhead(views=3, nodes=2)");
    CHECK(counted.kernels == 0);
    CHECK(counted.views > totals_of("aten.overhead(views=5)").views);
}

TEST_CASE("layers refuse shapes that do not fit") {
    const std::string code = GENERATE(
        "F.conv2d(fp32[2, 4, 9, 9], fp32[6, 3, 3, 3])", "F.conv1d(fp32[2, 4, 2], fp32[6, 4, 3])",
        "F.conv2d(fp32[2, 4, 9, 9], fp32[6, 4, 3, 3], stride=0)", "F.max_pool2d(fp32[9, 9], 2)",
        "F.layer_norm(fp32[2, 4], (5,))", "F.group_norm(fp32[2, 4], 3)", "F.one_hot(int64[3], -1)",
        "F.cross_entropy(fp32[2, 4], int64[3])", "lstm(fp32[4], 8)", "F.interpolate(fp32[1, 1, 4])",
        "F.scaled_dot_product_attention(fp32[4, 8], fp32[4, 7], fp32[4, 8])",
        "lax.dot_general(fp32[2, 3], fp32[4, 5], (((1,), (0,)), ((), ())))",
        "lax.dynamic_slice(fp32[4], [0], (5,))", "aten.elementwise('f')",
        "aten.overhead(nodes=-1)");
    CAPTURE(code);
    CHECK_THROWS_AS(program::type_of(code, ops::Library::torch, {}), InputError);
}
