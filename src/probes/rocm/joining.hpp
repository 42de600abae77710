// How the probe becomes one of the SDK's tools, and leaves nothing in the environment for a child to inherit.
// The runtime's hooks hand it the calls that may start the SDK.
#pragma once

namespace wavelens::rocm {

// The SDK has read its list of tools, and found the probe there.
void note_joined();

}  // namespace wavelens::rocm
