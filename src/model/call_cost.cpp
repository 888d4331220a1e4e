#include "model/call_cost.hpp"

#include <algorithm>

// How the costs of runs add up, where launches go ahead of their kernels.
namespace gpuadvise::model {

void CallCost::replace_device(const Time& time) {
    const double seconds = time.seconds();
    const double by_memory = compute + memory > 0 ? memory / (compute + memory) : 0;
    device = time;
    compute = seconds * (1 - by_memory);
    memory = seconds * by_memory;
    overhead = 0;
    lead_device = seconds;
    lead_host = 0;
    python = 0;
    host = {};
}

void CallCost::replace_host(const Time& time) {
    host = time;
    lead_host = time.seconds();
}

// The queue ends with its longest path, on which the GPU waits for the host up to some kernel and
// is busy from then on.
void CallCost::enqueue(const CallCost& next, double times) {
    const double each_host = next.host.seconds();
    const double each_device = next.device.seconds();
    const double first = std::min(1.0, times);
    const double host_path = host.seconds() + first * next.lead_host +
                             (each_host > each_device ? (times - first) * each_host : 0);
    const double device_path =
        first * next.lead_device + (each_host > each_device ? 0 : (times - first) * each_device);
    lead_device += times * each_device;
    if (host_path + device_path > seconds()) {
        lead_host = host_path;
        lead_device = device_path;
    }
    host.add(next.host, times);
    device.add(next.device, times);
    for (double CallCost::*sum :
         {&CallCost::compute, &CallCost::memory, &CallCost::overhead, &CallCost::python,
          &CallCost::flops, &CallCost::bytes, &CallCost::launches}) {
        this->*sum += next.*sum * times;
    }
}

CallCost CallCost::as_waited_for() const {
    const double of_host = lead_host > 0 ? lead_host / host.seconds() : 0;
    const double of_device = lead_device > 0 ? lead_device / device.seconds() : 0;
    CallCost waited = *this;
    waited.host = waited.device = {};
    waited.host.add(host, of_host);
    waited.device.add(device, of_device);
    waited.compute *= of_device;
    waited.memory *= of_device;
    waited.overhead *= of_device;
    waited.python *= of_host;
    return waited;
}

void CallCost::add_python(const Time& time) {
    host.add(time);
    lead_host += time.seconds();
    python += time.seconds();
}

} // namespace gpuadvise::model
