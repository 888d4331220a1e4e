#include "plan/residency.hpp"

#include <algorithm>

namespace gpuadvise::plan {

using workload::Pattern;

Residency::Residency(const Request& request, std::vector<double>& held)
    : request_(request), workload_(request.workload), most_held_(held),
      values_(request.symbols.size()), arrays_(request.symbols.size()) {
    held.resize(arrays_.size());
}

double Residency::counted(const Held& array) const {
    return (request_.gpu_version ? array.on_gpu : array.touched) ? array.bytes : 0;
}

void Residency::update(std::uint32_t symbol, const Held& now) {
    live_bytes_ += counted(now) - counted(arrays_[symbol]);
    made_bytes_ += made(symbol, now) - made(symbol, arrays_[symbol]);
    arrays_[symbol] = now;
    most_held_[symbol] = std::max(most_held_[symbol], counted(now));
}

void Residency::release_old_results(const Call& call) {
    const std::vector<std::uint32_t> read = sorted_symbols(call.reads);
    for (const Binding& result : call.writes) {
        if (!std::binary_search(read.begin(), read.end(), result.symbol)) {
            update(result.symbol, {});
        }
    }
}

double Residency::made(std::uint32_t symbol, const Held& array) const {
    return symbol >= workload_.arrays.size() && array.per_batch ? array.bytes : 0;
}

void Residency::declare(const workload::Scope& scope, bool batched_only) {
    for (std::uint32_t symbol = 0; symbol < workload_.arrays.size(); ++symbol) {
        const workload::Array& array = workload_.arrays[symbol];
        if (array.batched || !batched_only) {
            values_[symbol] = std::make_shared<const Value>(declared_value(array, scope));
            const double bytes = values_[symbol]->tensor.bytes();
            const bool resident = request_.gpu_version && request_.pattern == Pattern::resident &&
                                  array.input && bytes <= request_.streamed_above;
            update(symbol, {bytes, true, resident, false, array.batched});
        }
    }
}

void Residency::fetch(std::uint32_t symbol, bool to_gpu, double times, Pass& pass) {
    Held array = arrays_[symbol];
    bool& there = to_gpu ? array.on_gpu : array.on_host;
    if (!there && array.bytes > 0) {
        pass.push_back({to_gpu ? Step::Does::upload : Step::Does::download, symbol,
                        times * std::min(1.0, array.share / branch_share), array.copied,
                        values_[symbol]->tensor.nonzeros > 0});
        array.bytes = to_gpu ? array.copied : array.bytes;
    }
    there = true;
    array.touched = array.touched || !to_gpu;
    update(symbol, array);
}

void Residency::drop_gpu_copy(std::uint32_t symbol) {
    Held array = arrays_[symbol];
    array.on_gpu = array.on_gpu && !array.on_host;
    update(symbol, array);
}

void Residency::fetch_outputs(Pass& pass) {
    for (const workload::Name& output : workload_.outputs) {
        fetch(request_.symbols.find(output.text), false, 1, pass);
    }
}

void Residency::evict(const Call& call, double times, Pass& pass) {
    for (const std::vector<Binding>* bindings : {&call.writes, &call.reads}) {
        for (const Binding& binding : *bindings) {
            if (arrays_[binding.symbol].bytes > request_.streamed_above) {
                fetch(binding.symbol, false, times, pass);
                drop_gpu_copy(binding.symbol);
            }
        }
    }
}

void Residency::write(const Call& call) {
    for (const Binding& result : call.writes) {
        values_[result.symbol] = result.value;
        const bool per_batch = result.symbol < workload_.arrays.size()
                                   ? workload_.arrays[result.symbol].batched
                                   : workload_.stages[call.stage].each != workload::Each::job;
        update(result.symbol, {result.bytes, !call.on_gpu, call.on_gpu, !call.on_gpu, per_batch,
                               std::min(result.bytes, bytes_in(*result.value)), branch_share});
    }
}

double Residency::handed_on_bytes(const Call& call) const {
    double bytes = made_bytes_;
    for (const Binding& result : call.writes) {
        bytes -= made(result.symbol, arrays_[result.symbol]);
    }
    return bytes;
}

double Residency::waiting_bytes(const workload::Scope& scope) const {
    double inputs = 0;
    for (const workload::Array& array : workload_.arrays) {
        inputs += array.batched && array.input ? declared_value(array, scope).tensor.bytes() : 0;
    }
    double outputs = 0;
    for (const workload::Name& output : workload_.outputs) {
        const std::uint32_t symbol = request_.symbols.find(output.text);
        const bool own_input =
            symbol < workload_.arrays.size() && request_.pattern != Pattern::once;
        outputs += arrays_[symbol].per_batch && arrays_[symbol].on_gpu && !own_input
                       ? arrays_[symbol].bytes
                       : 0;
    }
    const double others = request_.items / request_.batch - 1;
    if (request_.pattern == Pattern::resident) {
        return (inputs + outputs) * others;
    }
    const double second_buffers = workload_.transfer.overlap ? 1 : 0;
    return inputs * second_buffers +
           outputs * (request_.pattern == Pattern::once ? others : second_buffers);
}

std::vector<Step> Residency::piled_outputs(double parts) const {
    std::vector<Step> piled;
    for (const workload::Name& output : workload_.outputs) {
        const std::uint32_t symbol = request_.symbols.find(output.text);
        const Held& array = arrays_[symbol];
        if (request_.pattern == Pattern::once && parts > 0 && array.per_batch && !array.on_host &&
            array.bytes > 0) {
            piled.push_back({Step::Does::download, symbol, 1, array.copied * parts,
                             values_[symbol]->tensor.nonzeros > 0, parts});
        }
    }
    return piled;
}

} // namespace gpuadvise::plan
