/* A program that knows nothing of the stand-in, which it finds on LD_LIBRARY_PATH. */
#include <stdlib.h>

#include "harness.h"

static void the_default_is_one_h100_on_13_0(void **state) {
    (void)state;
    int count = 0;
    smlane_device device = SMLANE_DEVICE();
    assert_status(smlane_device_count(&count), SMLANE_OK, nullptr);
    assert_status(smlane_device_describe(0, &device), SMLANE_OK, nullptr);
    assert_int_equal(count, 1);
    assert_int_equal(device.driver, 13000);
    assert_contains(device.name, "H100");
}

static void driver_and_devices_can_be_chosen(void **state) {
    (void)state;
    int count = 0;
    smlane_device device = SMLANE_DEVICE();
    setenv("SMLANE_FAKE_DRIVER", "13.2", true);
    setenv("SMLANE_FAKE_DEVICES", "h100-sxm,h100-sxm,h100-sxm", true);
    assert_status(smlane_device_count(&count), SMLANE_OK, nullptr);
    assert_status(smlane_device_describe(2, &device), SMLANE_OK, nullptr);
    assert_int_equal(count, 3);
    assert_int_equal(device.driver, 13020);
}

static void there_can_be_no_device(void **state) {
    (void)state;
    int count;
    setenv("SMLANE_FAKE_DEVICES", "none", true);
    assert_status(smlane_device_count(&count), SMLANE_NO_DEVICE, "CUDA_ERROR_NO_DEVICE");
}

static void a_call_can_fail_by_number(void **state) {
    (void)state;
    int count;
    setenv("SMLANE_FAKE_FAIL", "2", true);
    assert_status(smlane_device_count(&count), SMLANE_NO_DRIVER, "lacks cuInit");
    assert_status(smlane_device_count(&count), SMLANE_OK, nullptr);
}

static void a_call_can_fail_by_name(void **state) {
    (void)state;
    int count;
    setenv("SMLANE_FAKE_FAIL", "cuDeviceGetCount:2", true);
    assert_status(smlane_device_count(&count), SMLANE_OK, nullptr);
    assert_status(smlane_device_count(&count), SMLANE_DRIVER_ERROR, "cuDeviceGetCount");
    assert_status(smlane_device_count(&count), SMLANE_OK, nullptr);
}

int main(int count, char **arguments) {
    (void)count;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_one_h100_on_13_0),
        cmocka_unit_test(driver_and_devices_can_be_chosen),
        cmocka_unit_test(there_can_be_no_device),
        cmocka_unit_test(a_call_can_fail_by_number),
        cmocka_unit_test(a_call_can_fail_by_name),
    };
    return run_isolated(tests, COUNT_OF(tests), nullptr, arguments);
}
