// The few functions that only one back end has.
#pragma once

#include <string>

#include "common/array.hpp"

namespace ps::cpu {
void set_threads(int threads);
int best_instruction_set();
int instruction_set();
void set_instruction_set(int isa);
}  // namespace ps::cpu

namespace ps::gpu {
// Touches no device. Throws if there is none, or no driver.
int count_devices();
// Throws if this build has no code for the device.
std::string device_name(int device);
}  // namespace ps::gpu
