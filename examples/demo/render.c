// SPDX-License-Identifier: MIT
/*
 * render FILE.png draws a picture on all devices of the first platform, with
 * nothing but the standard OpenCL API. Each device draws a band at double
 * resolution, and the next device smooths it.
 */
#include <CL/cl.h>
#include <err.h>
#include <png.h>
#include <stdio.h>
#include <sys/types.h>

/* The host compiles the kernels' source too, to check their work. */
#include "julia.cl"

__asm__(".pushsection .rodata\n"
	"julia_source: .incbin \"examples/demo/julia.cl\"\n"
	".byte 0\n"
	".popsection");
extern const char julia_source[] __attribute__((visibility("hidden")));

#define MAX_DEVICES 64
#define CHECK(call) check(call, #call)

static cl_device_id devices[MAX_DEVICES];
static cl_command_queue queues[MAX_DEVICES];
static cl_uint device_count;
static cl_context context;
static cl_program program;
static cl_uint picture[HEIGHT][WIDTH];

static void check(cl_int status, const char *what)
{
	if (status != CL_SUCCESS)
		errx(1, "%s: OpenCL error %d", what, status);
}

static void open_devices(void)
{
	cl_platform_id platform;
	cl_int status;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &device_count));
	if (device_count > MAX_DEVICES)
		device_count = MAX_DEVICES;
	context = clCreateContext(NULL, device_count, devices, NULL, NULL, &status);
	check(status, "clCreateContext");
	for (cl_uint i = 0; i < device_count; i++) {
		queues[i] = clCreateCommandQueueWithProperties(context, devices[i], NULL, &status);
		check(status, "clCreateCommandQueueWithProperties");
	}
}

static void build_program(void)
{
	const char *source = julia_source;
	static char log[65536];
	cl_int status;

	program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
	check(status, "clCreateProgramWithSource");
	status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	if (status != CL_SUCCESS) {
		clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof(log), log,
				      NULL);
		errx(1, "clBuildProgram: OpenCL error %d\n%s", status, log);
	}
}

static cl_mem create_buffer(size_t pixels)
{
	cl_int status;
	cl_mem buffer =
		clCreateBuffer(context, CL_MEM_READ_WRITE, pixels * sizeof(cl_uint), NULL, &status);

	check(status, "clCreateBuffer");
	return buffer;
}

/* Both kernels take the samples and one more argument. */
static cl_kernel create_kernel(const char *name, cl_mem samples, size_t size, const void *argument)
{
	cl_int status;
	cl_kernel kernel = clCreateKernel(program, name, &status);

	check(status, "clCreateKernel");
	CHECK(clSetKernelArg(kernel, 0, sizeof(samples), &samples));
	CHECK(clSetKernelArg(kernel, 1, size, argument));
	return kernel;
}

static cl_int first_row_of(cl_uint band)
{
	return (cl_int)(HEIGHT * band / device_count);
}

static size_t rows_of(cl_uint band)
{
	return first_row_of(band + 1) - first_row_of(band);
}

static const size_t work_group[2] = { 32, 1 };

static cl_event draw_band(cl_uint band, cl_mem samples)
{
	size_t range[2] = { 2 * WIDTH, 2 * rows_of(band) };
	cl_int first_row = first_row_of(band);
	cl_kernel kernel = create_kernel("draw", samples, sizeof(first_row), &first_row);
	cl_event drawn;

	CHECK(clEnqueueNDRangeKernel(queues[band], kernel, 2, NULL, range, work_group, 0, NULL,
				     &drawn));
	CHECK(clFlush(queues[band]));
	CHECK(clReleaseKernel(kernel));
	return drawn;
}

static void smooth_band(cl_uint band, cl_mem samples, cl_event drawn)
{
	cl_command_queue queue = queues[(band + 1) % device_count];
	size_t range[2] = { WIDTH, rows_of(band) };
	cl_mem pixels = create_buffer(range[0] * range[1]);
	cl_kernel kernel = create_kernel("smooth", samples, sizeof(pixels), &pixels);

	CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, range, work_group, 1, &drawn, NULL));
	CHECK(clEnqueueReadBuffer(queue, pixels, CL_FALSE, 0, range[1] * sizeof(picture[0]),
				  picture[first_row_of(band)], 0, NULL, NULL));
	CHECK(clFlush(queue));
	CHECK(clReleaseKernel(kernel));
	CHECK(clReleaseMemObject(pixels));
}

static void render(void)
{
	cl_mem samples[MAX_DEVICES];
	cl_event drawn[MAX_DEVICES];
	cl_uint bands = device_count;

	for (cl_uint band = 0; band < bands; band++) {
		printf("rows %3d to %3d: drawn on device %u, smoothed on device %u\n",
		       first_row_of(band), first_row_of(band + 1) - 1, band, (band + 1) % bands);
		samples[band] = create_buffer(4 * rows_of(band) * WIDTH);
		drawn[band] = draw_band(band, samples[band]);
	}
	for (cl_uint band = 0; band < bands; band++) {
		smooth_band(band, samples[band], drawn[band]);
		CHECK(clReleaseEvent(drawn[band]));
		CHECK(clReleaseMemObject(samples[band]));
	}
	for (cl_uint i = 0; i < device_count; i++)
		CHECK(clFinish(queues[i]));
}

static void close_devices(void)
{
	for (cl_uint i = 0; i < device_count; i++)
		CHECK(clReleaseCommandQueue(queues[i]));
	CHECK(clReleaseProgram(program));
	CHECK(clReleaseContext(context));
}

static void verify(void)
{
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++) {
			cl_uint expected =
				blend(sample(2 * x, 2 * y), sample(2 * x + 1, 2 * y),
				      sample(2 * x, 2 * y + 1), sample(2 * x + 1, 2 * y + 1));

			if (picture[y][x] != expected)
				errx(1, "pixel %d,%d is %08x, but the host computes %08x", x, y,
				     picture[y][x], expected);
		}
	}
}

static void save(const char *path)
{
	png_image image = {
		.version = PNG_IMAGE_VERSION,
		.width = WIDTH,
		.height = HEIGHT,
		.format = PNG_FORMAT_RGBA,
	};

	if (!png_image_write_to_file(&image, path, 0, picture, 0, NULL))
		errx(1, "%s: %s", path, image.message);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: render FILE.png");
	setlinebuf(stdout);

	open_devices();
	printf("building the kernels for %u devices\n", device_count);
	build_program();
	render();
	close_devices();

	verify();
	printf("all %d pixels equal the host's\n", WIDTH * HEIGHT);
	save(argv[1]);
	return 0;
}
