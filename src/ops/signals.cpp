#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// Convolutions and recursive filters, as NumPy and scipy.signal have them.
namespace gpuadvise::ops {
namespace {

Shape convolved_shape(const Arguments& arguments, const Tensor& a, const Tensor& b,
                      const std::vector<bool>& axes, std::string_view mode) {
    if (a.rank() != b.rank() || a.rank() == 0 || !has_word("full same valid", mode)) {
        arguments.site.fail(
            fmt::format("{}() cannot take shapes {} and {} in mode '{}'", arguments.name,
                        shape_text(a.shape), shape_text(b.shape), mode),
            "they need the same number of axes; the modes are full, same and valid");
    }
    Shape shape = a.shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const double other = b.shape[axis];
        if (!axes[axis] || (mode == "same" && arguments.row.weight == 0)) {
            shape[axis] = std::max(shape[axis], other);
        } else if (mode != "same") {
            shape[axis] = mode == "full" ? std::max(0.0, shape[axis] + other - 1)
                                         : std::abs(shape[axis] - other) + 1;
        }
    }
    return shape;
}

Value by_transforms(const Arguments& arguments, const Tensor& a, const Tensor& b) {
    const Site& site = arguments.site;
    const std::vector<bool> axes = reduced_axes(arguments, a.rank());
    const Shape shape = convolved_shape(arguments, a, b, axes, arguments["mode"].text);
    Shape lengths;
    Shape along;
    for (std::size_t axis = 0; axis < a.rank(); ++axis) {
        if (axes[axis]) {
            const double full = a.shape[axis] + b.shape[axis] - 1;
            lengths.push_back(site.runs() == Library::jax ? full : fast_length(full));
            along.push_back(static_cast<double>(axis));
        }
    }
    const bool real = !is_complex(a.dtype) && !is_complex(b.dtype);
    const auto transformed = [&](std::string_view name, Value value) {
        return call(site, name, {std::move(value), tuple_of(lengths), tuple_of(along)});
    };
    const Value spectrum = call(site, "multiply",
                                {transformed(real ? "rfftn" : "fftn", Value::of(a)),
                                 transformed(real ? "rfftn" : "fftn", Value::of(b))});
    Tensor result = transformed(real ? "irfftn" : "ifftn", spectrum).tensor;
    result.shape = shape;
    result.part = true;
    const bool rounds = !arguments["method"].text.empty() && arguments.library == Library::numpy;
    return Value::of(site.builder.copy(result, rounds ? promote(a.dtype, b.dtype) : result.dtype));
}

/// SciPy's convolve() and correlate() take whichever way is quicker. The weight of NumPy's is 0.
Value convolution_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor a = arguments.array("a");
    const Tensor b = arguments.array("v");
    const Shape shape =
        convolved_shape(arguments, a, b, std::vector<bool>(a.rank(), true), arguments["mode"].text);
    const double taps = std::min(a.elements(), b.elements());
    const std::string_view method = arguments["method"].text;
    // In one dimension the direct way is a dot product, in vector code.
    const double even =
        a.rank() == 1 ? 30 * std::log2(a.elements() + 2) : std::log2(a.elements() + 2) / 2;
    const bool may_choose = method == "auto" && arguments.library == Library::numpy;
    if (has_word("fftconvolve oaconvolve", arguments.name) || method == "fft" ||
        (may_choose && taps > even)) {
        return by_transforms(arguments, a, b);
    }
    DType dtype = site.promote(a.dtype, b.dtype);
    dtype = arguments.library == Library::jax ? inexact(site, dtype) : dtype;
    const std::array operands{&a, &b};
    Tensor result = windowed(site, operands, shape, dtype, taps);
    site.builder.last().dot_products = a.rank() == 1;
    return Value::of(std::move(result));
}

/// Each output waits for the last, as in a scan. The row's weight is the number of directions.
Value recursive_filter(const Arguments& arguments) {
    const Site& site = arguments.site;
    Tensor result = arguments.array("x");
    const std::size_t axis = site.axis(arguments["axis"], result.rank());
    const auto count = [&](std::string_view name) {
        const Value& given = arguments[name];
        return given.is_tuple() ? static_cast<double>(given.items.size()) : given.tensor.elements();
    };
    const Value& coefficients = arguments[arguments.given("sos") ? "sos" : "b"];
    const double sections =
        arguments.given("sos") ? count("sos") / 6 : std::max(count("a"), count("b")) / 3;
    const DType dtype = floating(
        promote(result.dtype, coefficients.is_array() ? coefficients.tensor.dtype : DType::fp64));
    for (int direction = 0; direction < arguments.row.weight; ++direction) {
        const Tensor input = site.builder.map(F::copy, result, dtype);
        Work work = work_along(Kind::scan, input, axis);
        work.elements *= 1 + sections;
        work.flops = 9 * sections * input.elements();
        // A zero-phase filter first finds each section's initial state, in small calls. Their
        // number is fitted to sosfiltfilt in measurements/programs-a.
        const bool finds_state = direction == 0 && arguments.row.weight == 2;
        work.helpers = (finds_state ? 154 : 4) * sections;
        const std::array operands{&input};
        result = site.builder.routine(work, operands, input.shape, dtype);
    }
    return arguments.find("zi") != nullptr ? Value::of({Value::of(result), arguments["zi"]})
                                           : Value::of(result);
}

/// A design is a few small steps on the host.
Value filter_design(const Arguments& arguments) {
    const Site& site = arguments.site;
    const bool band = arguments["Wn"].each().size() > 1;
    const double order =
        std::max(0.0, arguments.whole("N")) * (band && arguments.name == "butter" ? 2 : 1);
    if (arguments.name == "firwin" || arguments["output"].text == "sos") {
        return Value::of(
            generated(site, F::arithmetic,
                      arguments.name == "firwin" ? Shape{order} : Shape{std::ceil(order / 2), 6},
                      DType::fp64));
    }
    const Tensor numerator = generated(site, F::arithmetic, {order + 1}, DType::fp64);
    return Value::of(
        {Value::of(numerator), Value::of(site.builder.also({order + 1}, DType::fp64))});
}

constexpr std::array signal_rows{
    row("+convolve", "a, v, mode='full'", convolution_rule)
        .steps(20)
        .costs(F::copy, Gives::same, 0),
    row("+correlate", "a, v, mode='valid'", convolution_rule)
        .steps(20)
        .costs(F::copy, Gives::same, 0),
    row("scipy.signal.convolve scipy.signal.correlate jsp.signal.convolve jsp.signal.correlate",
        "a|in1, v|in2, mode='full', method='auto'", convolution_rule)
        .steps(30),
    row("scipy.signal.convolve2d scipy.signal.correlate2d jsp.signal.convolve2d "
        "jsp.signal.correlate2d",
        "a|in1, v|in2, mode='full', boundary='fill', fillvalue=0", convolution_rule),
    row("scipy.signal.fftconvolve scipy.signal.oaconvolve jsp.signal.fftconvolve",
        "a|in1, v|in2, mode='full', axis=None", convolution_rule)
        .steps(100)
        .spelled("numpy: scipy.signal.fftconvolve(a, v, mode, axis); jax: "
                 "jsp.signal.fftconvolve(a, v, mode, axis)"),
    row("scipy.signal.lfilter", "b, a, x, axis=-1, zi=None", recursive_filter).steps(5),
    row("scipy.signal.sosfilt", "sos, x, axis=-1, zi=None", recursive_filter).steps(30),
    row("scipy.signal.filtfilt", "b, a, x, axis=-1, padtype='odd', padlen=None", recursive_filter)
        .costs(F::copy, Gives::same, 2)
        .steps(150),
    row("scipy.signal.sosfiltfilt", "sos, x, axis=-1, padtype='odd', padlen=None", recursive_filter)
        .costs(F::copy, Gives::same, 2)
        .steps(400),
    row("scipy.signal.butter", "N, Wn, btype='low', *, output='ba', fs=None", filter_design)
        .steps(300),
    row("scipy.signal.firwin", "N|numtaps, Wn|cutoff, *, window='hamming', pass_zero=True, fs=None",
        filter_design)
        .steps(80),
    row("scipy.signal.hilbert", "x, N=None, axis=-1", "ifft(fft(x, N, axis) * 2, None, axis)")
        .steps(10),
    row("scipy.signal.resample", "x, num, *, axis=0",
        "ifft(fft(x, None, axis), num, axis) * 2 if iscomplexobj(x) else irfft(rfft(x, None, "
        "axis), num, axis) * 2")
        .steps(20),
    row("scipy.signal.detrend", "data, axis=-1, type='linear'",
        "x = data - mean(data, axis, keepdims=True)\n"
        "return x if type == 'constant' else x - mean(x * x, axis, keepdims=True) * x")
        .steps(20),
    row("scipy.signal.savgol_filter",
        "x, window_length, polyorder, deriv=0, delta=1.0, axis=-1, mode='interp'",
        "correlate1d(x, ones(window_length), axis)")
        .steps(150),
    row("scipy.signal.medfilt scipy.signal.medfilt2d", "volume, kernel_size=3",
        "median_filter(volume, kernel_size)"),
    row("scipy.signal.welch", "x, fs=1.0, window='hann', nperseg=256, noverlap=None",
        "step = nperseg - (nperseg // 2 if noverlap is None else noverlap)\n"
        "frames = sliding_window_view(x, nperseg, -1)[..., ::step, :]\n"
        "frames = (frames - mean(frames, -1, keepdims=True)) * hanning(nperseg, dtype=x.dtype)\n"
        "return rfftfreq(nperseg), mean(abs(rfft(frames)) ** 2, -2)")
        .steps(100),
};

} // namespace

Family signals_family() {
    return {"Signals", signal_rows};
}

} // namespace gpuadvise::ops
