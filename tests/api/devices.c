// SPDX-License-Identifier: MIT
#include <CL/cl_icd.h>
#include <string.h>

#include "support/rig.h"

static void each_device_names_its_node(void **state)
{
	char node[64];

	ok(clGetDeviceInfo(rig.devices[2], CL_DEVICE_NODE_SNUCL, sizeof(node), node, NULL));
	assert_string_equal(node, "node2");
}

static void absent_features_are_absent_everywhere(void **state)
{
	cl_device_id device = rig.devices[0];
	char extensions[4096];

	ok(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof(extensions), extensions, NULL));
	assert_non_null(strstr(extensions, "cl_khr_fp64"));
	assert_null(strstr(extensions, "command_buffer"));
	assert_null(
		clGetExtensionFunctionAddressForPlatform(rig.platform, "clCreateCommandBufferKHR"));
	assert_false(info(cl_bool, clGetDeviceInfo, device, CL_DEVICE_HOST_UNIFIED_MEMORY));
	assert_false(info(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES));
	assert_null(clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 64, 0));
	not_made(CL_INVALID_OPERATION, clCreatePipe, rig.context, 0, 4, 4, NULL);
	not_made(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, rig.context,
		 device,
		 (cl_queue_properties[]){
			 CL_QUEUE_PROPERTIES,
			 CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0 });
}

#define SLOT(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))

/* The loader calls through the table without looking. Only on Windows has it Direct3D. */
static void no_dispatch_slot_is_empty(void **state)
{
	void *const *table = *(void *const *const *)rig.platform;

	for (size_t i = 0; i < sizeof(cl_icd_dispatch) / sizeof(*table); i++)
		if ((i < SLOT(clGetDeviceIDsFromD3D10KHR) ||
		     i > SLOT(clEnqueueReleaseD3D10ObjectsKHR)) &&
		    (i < SLOT(clGetDeviceIDsFromD3D11KHR) ||
		     i > SLOT(clEnqueueReleaseDX9MediaSurfacesKHR)))
			assert_non_null(table[i]);
}

static void sub_devices_are_devices_of_their_own(void **state)
{
	cl_uint units = info(cl_uint, clGetDeviceInfo, rig.devices[1], CL_DEVICE_MAX_COMPUTE_UNITS);
	const cl_device_partition_property counts[] = { CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0 };
	cl_mem buffer;

	if (units < 2) {
		refused(CL_INVALID_VALUE,
			clCreateSubDevices(rig.devices[1], counts, 0, NULL, &units));
		return;
	}
	rig_close(NULL);
	ok(clCreateSubDevices(rig.devices[1], counts, 2, &rig.devices[1], NULL));
	rig_open_devices();
	assert_int_equal(
		info(cl_uint, clGetDeviceInfo, rig.devices[2], CL_DEVICE_MAX_COMPUTE_UNITS), 1);
	buffer = counting_buffer(MiB, 0);
	for (int i = 0; i < 3; i++) {
		launch(rig.queues[i], "add", buffer, .count = MiB, .value = 1);
		finish_all();
	}
	assert_int_equal(word_at(rig.queues[0], buffer, MiB - 1), MiB + 2);
	ok(clReleaseMemObject(buffer));
	print_message("# partitioned\n");
	ok(clReleaseDevice(rig.devices[1]));
	ok(clReleaseDevice(rig.devices[2]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_device_names_its_node),
		cmocka_unit_test(absent_features_are_absent_everywhere),
		cmocka_unit_test(no_dispatch_slot_is_empty),
		cmocka_unit_test(sub_devices_are_devices_of_their_own),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
