// Uses each kind of NVTX annotation, and prints what NVTX returned. It needs no GPU.

#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

namespace {

nvtxEventAttributes_t event_named(const char* text) {
  nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = text;
  return event;
}

void use_domains() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t event = event_named(nullptr);
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringW(domain, L"größe 測定 😀");
  nvtxRangePushA("crossed");
  nvtxDomainRangePushEx(domain, &event);
  nvtxRangePop();
  usleep(30'000);
  nvtxDomainRangePop(domain);
  nvtxDomainRangePop(domain);  // it matches nothing, and must not end the outer one
}

void act_as_nccl() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  nvtxEventAttributes_t event = event_named(nullptr);
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "ncclGroupEnd");
  nvtxDomainRangePushEx(domain, &event);
  nvtxDomainRangePop(domain);
}

}  // namespace

int main(int count, char**) {
  nvtxNameOsThreadA(gettid(), "driver");
  std::printf("%d\n", nvtxRangePushA("outer"));
  const nvtxRangeId_t range = nvtxRangeStartA("across threads");
  if (count > 1) act_as_nccl();
  use_domains();
  const nvtxEventAttributes_t event = event_named("here");
  nvtxMarkEx(&event);
  std::thread([range] {
    usleep(30'000);
    nvtxRangeEnd(range);
  }).join();
  usleep(30'000);
  std::printf("%d\n", nvtxRangePop());
}
