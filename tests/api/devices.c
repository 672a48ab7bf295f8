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

static void add_on_parts(const cl_device_id *parts)
{
	cl_mem buffer = counting_buffer(KiB, 0);
	cl_kernel kernel = made(clCreateKernel, rig.program, "add");

	for (cl_uint i = 0; i < 2; i++) {
		cl_command_queue queue = made(clCreateCommandQueue, rig.context, parts[i], 0);

		assert_true(info(size_t, clGetKernelWorkGroupInfo, kernel, parts[i],
				 CL_KERNEL_WORK_GROUP_SIZE));
		launch(queue, "add", buffer, .count = KiB, .value = 10);
		assert_holds(queue, buffer, 0, KiB, 10 * (i + 1));
		ok(clReleaseCommandQueue(queue));
		assert_true(
			info(cl_ulong, clGetDeviceInfo, parts[i], CL_DEVICE_BYTES_RECEIVED_SNUCL));
	}
	assert_holds(rig.queues[0], buffer, 0, KiB, 20);
	ok(clReleaseKernel(kernel));
	ok(clReleaseMemObject(buffer));
}

static void rebuild_for(cl_device_id device)
{
	ok(clBuildProgram(rig.program, 1, &device, NULL, NULL, NULL));
}

static void a_parent_serves_its_sub_devices(void **state)
{
	const cl_device_partition_property counts[] = { CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0 };
	const char *text;
	cl_device_id parts[2];
	char source[8192];

	/* settings.sh runs this on groups of two cores. */
	if (info(cl_uint, clGetDeviceInfo, rig.devices[0], CL_DEVICE_MAX_COMPUTE_UNITS) < 2) {
		refused(CL_INVALID_VALUE,
			clCreateSubDevices(rig.devices[0], counts, 2, parts, NULL));
		return;
	}
	ok(clCreateSubDevices(rig.devices[0], counts, 2, parts, NULL));
	/* The context lists only the parent. */
	rebuild_for(parts[1]);
	add_on_parts(parts);

	rig_close(NULL);
	memcpy(&rig.devices[1], parts, sizeof(parts));
	rig_open_devices();
	ok(clGetProgramInfo(rig.program, CL_PROGRAM_SOURCE, sizeof(source), source, NULL));
	ok(clReleaseProgram(rig.program));
	text = source;
	rig.program = made(clCreateProgramWithSource, rig.context, 1, &text, NULL);
	rebuild_for(rig.devices[0]);
	add_on_parts(parts);

	rig_close(NULL);
	release_each(cl_device_id, clReleaseDevice, parts[0], parts[1]);
	rig_open(NULL);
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
		cmocka_unit_test(a_parent_serves_its_sub_devices),
		cmocka_unit_test(sub_devices_are_devices_of_their_own),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
