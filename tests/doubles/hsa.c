/* A double of the HSA runtime, defined against HSA's own header. */
#include <string.h>

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "machine.h"

enum { CPU_AGENT = 100, AGENT_INFO_NUM_XCC = 0xA111 /* headers have it from ROCm 5.7 */ };

static hsa_status_t begin(void) {
    if (machine_call())
        return HSA_STATUS_ERROR;
    return machine.hsa_users > 0 ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_NOT_INITIALIZED;
}

hsa_status_t hsa_init(void) {
    if (machine_call() || machine.hsa_broken || machine.gpu_count == 0)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    machine.hsa_users++;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down(void) {
    const hsa_status_t status = begin();
    machine.misuses += --machine.hsa_users < 0;
    return status;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data) {
    hsa_status_t status = begin();
    if (status == HSA_STATUS_SUCCESS)
        status = visit((hsa_agent_t){CPU_AGENT}, data);
    for (int i = machine.gpu_count; i > 0 && status == HSA_STATUS_SUCCESS; i--)
        status = visit((hsa_agent_t){(uint64_t)i}, data);
    return status;
}

static hsa_status_t give(void *out, uint32_t value) {
    memcpy(out, &value, sizeof value);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *out) {
    static const machine_gpu cpu = {.compute_units = 16, .cache_bytes = {32768, 1 << 20, 32 << 20}};
    const hsa_status_t status = begin();
    if (status != HSA_STATUS_SUCCESS)
        return status;
    const machine_gpu *const unit = agent.handle == CPU_AGENT ? &cpu : &machine.gpus[agent.handle - 1];
    switch ((int)attribute) {
    case HSA_AGENT_INFO_DEVICE: return give(out, unit == &cpu ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
    case HSA_AGENT_INFO_CACHE_SIZE:
        memcpy(out, unit->cache_bytes, sizeof unit->cache_bytes);
        return HSA_STATUS_SUCCESS;
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT: return give(out, (uint32_t)unit->compute_units);
    case HSA_AMD_AGENT_INFO_BDFID: return give(out, unit->pci_bus << 8 | unit->pci_function);
    case HSA_AMD_AGENT_INFO_DOMAIN: return give(out, unit->pci_domain);
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return give(out, (uint32_t)unit->waves_per_unit);
    case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: return give(out, (uint32_t)unit->simds_per_unit);
    case AGENT_INFO_NUM_XCC:
        return unit->chiplets ? give(out, (uint32_t)unit->chiplets) : HSA_STATUS_ERROR_INVALID_ARGUMENT;
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}
