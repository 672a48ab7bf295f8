// SPDX-License-Identifier: MIT
/*
 * A program is analysed once for each way in which its devices read it. For source, one
 * device of each kind is surveyed first, unless the cache has its report.
 */
#include <string.h>

#include "base/table.h"
#include "opencl/program.h"
#include "program/cache.h"
#include "program/survey.h"

/* One kind of device, while it is being asked. */
struct reading {
	const struct program_device *asked;
	unsigned int kind;
	uint8_t key[SHA256_SIZE];
	struct survey_run *question;
	struct bytes report;
	cl_int status;
	/* A joined device has lost all members of this kind, so their reading does not count. */
	bool is_gone;
};

DEFINE_VECTOR(reading_list, struct reading);

static bool is_wanted(const struct build_call *call)
{
	return context_wants_analysis(call->program->context);
}

static void make_key(cl_device_id device, const uint8_t survey[SHA256_SIZE],
		     uint8_t key[SHA256_SIZE])
{
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add(&hash, survey, SHA256_SIZE);
	sha256_add(&hash, device->identity, SHA256_SIZE);
	sha256_finish(&hash, key);
}

static void digest_survey(const struct bundle *survey, uint8_t digest[SHA256_SIZE])
{
	struct sha256 hash;

	sha256_init(&hash);
	sha256_add_field(&hash, survey->options, strlen(survey->options));
	sha256_add_field(&hash, survey->source, survey->source_size);
	sha256_finish(&hash, digest);
}

static struct reading *find_reading(const struct reading_list *readings,
				    const uint8_t key[SHA256_SIZE])
{
	struct reading *reading;

	vector_for_each(reading, readings)
		if (!memcmp(reading->key, key, SHA256_SIZE))
			return reading;
	return NULL;
}

static void obtain_reports(struct reading_list *readings, const struct bundle *survey)
{
	/* A header that the driver lacks today may be there tomorrow. */
	char *folder = survey->lacks_headers ? NULL : cache_folder();
	struct reading *reading;

	vector_for_each(reading, readings)
		if (cache_get(folder, reading->key, &reading->report))
			bytes_printf(&reading->report, "%s", "");
	runtime_lock();
	vector_for_each(reading, readings)
		if (!reading->report.size)
			reading->question =
				survey_start(reading->asked->running, reading->kind, survey);
	vector_for_each(reading, readings)
		if (reading->question)
			reading->status = survey_wait(reading->question, &reading->report);
	vector_for_each(reading, readings)
		reading->is_gone = !device_speaker(reading->asked->running, reading->kind) &&
				   !device_is_lost(reading->asked->running);
	runtime_unlock();
	vector_for_each(reading, readings)
		if (reading->question && !reading->status)
			cache_put(folder, reading->key, &reading->report);
	free(folder);
}

static void add_unit(struct analysis_input *input, const struct bundle *bundle,
		     const struct reading *reading)
{
	cl_device_id device = reading->asked->device->kinds.items[reading->kind];
	struct analysis_target target = {
		.version = driver_text(device, CL_DEVICE_VERSION),
		.c_version = driver_text(device, CL_DEVICE_OPENCL_C_VERSION),
		.extensions = driver_text(device, CL_DEVICE_EXTENSIONS),
		.address_bits = device->limits.address_bits,
		.little_endian = driver_number(device, CL_DEVICE_ENDIAN_LITTLE),
		.images = device->limits.images,
	};
	size_t size;
	const cl_name_version *features = driver_answer(device, CL_DEVICE_OPENCL_C_FEATURES, &size);
	struct bytes names = {};

	for (size_t i = 0; i < size / sizeof(*features); i++)
		bytes_printf(&names, "%.*s ", (int)sizeof(features[i].name), features[i].name);
	target.features = names.data ? names.data : "";
	if (reading->status == CL_DEVICE_NOT_AVAILABLE)
		analysis_input_refuse(input, "the device was too busy to tell its macros");
	else if (reading->status || !reading->report.size)
		analysis_input_refuse(input,
				      "the driver did not tell its macros under these options");
	else
		analysis_input_add(input, bundle, &target, reading->report.data);
	bytes_free(&names);
}

static bool are_equal(const struct analysis_input *a, const struct analysis_input *b)
{
	return !strcmp(a->obstacle ?: "", b->obstacle ?: "") && bytes_equal(&a->units, &b->units);
}

/* Takes over @input. */
static void add_run(struct analyses *analyses, struct reader_id reader,
		    struct analysis_input *input)
{
	struct analysis_run *run;

	vector_for_each(run, &analyses->runs) {
		if (are_equal(&run->input, input)) {
			analysis_input_free(input);
			vector_push(&run->readers, reader);
			return;
		}
	}
	run = vector_push(&analyses->runs, (struct analysis_run){ .input = *input });
	vector_push(&run->readers, reader);
}

static void refuse_all(struct build_call *call, const char *obstacle)
{
	struct program_device **entry;

	vector_for_each(entry, &call->entries) {
		struct analysis_input input = {};

		analysis_input_refuse(&input, obstacle);
		add_run(&call->analyses, (struct reader_id){ *entry, 0 }, &input);
	}
}

static void read_as_drivers(struct build_call *call, const struct bundle *bundle,
			    const struct bundle *survey)
{
	struct reading_list readings = {};
	uint8_t digest[SHA256_SIZE];
	struct program_device **entry;
	struct reading *reading;

	digest_survey(survey, digest);
	vector_for_each(entry, &call->entries) {
		for (unsigned int kind = 0; kind < (*entry)->device->kinds.count; kind++) {
			struct reading own = { .asked = *entry, .kind = kind };

			make_key((*entry)->device->kinds.items[kind], digest, own.key);
			if (!find_reading(&readings, own.key))
				vector_push(&readings, own);
		}
	}
	obtain_reports(&readings, survey);
	vector_for_each(entry, &call->entries) {
		for (unsigned int kind = 0; kind < (*entry)->device->kinds.count; kind++) {
			struct analysis_input input = {};
			uint8_t key[SHA256_SIZE];

			make_key((*entry)->device->kinds.items[kind], digest, key);
			reading = find_reading(&readings, key);
			if (reading->is_gone)
				continue;
			add_unit(&input, bundle, reading);
			add_run(&call->analyses, (struct reader_id){ *entry, kind }, &input);
		}
	}
	vector_for_each(reading, &readings)
		bytes_free(&reading->report);
	vector_free(&readings);
}

void analyses_add_source(struct build_call *call, const struct bundle *bundle)
{
	struct bundle survey = {};

	if (!is_wanted(call))
		return;
	runtime_unlock();
	if (!compiler_is_installed())
		refuse_all(call, "snuclc is not installed, or SNUCL_COMPILER does not name it");
	else if (survey_create(&survey, bundle))
		refuse_all(call, "it has too many names");
	else
		read_as_drivers(call, bundle, &survey);
	bundle_destroy(&survey);
	runtime_lock();
}

void analyses_add_link(struct build_call *call, const struct program_device *entry,
		       struct build *const *inputs, size_t count)
{
	static const struct analysis_input none;

	for (unsigned int kind = 0; is_wanted(call) && kind < entry->device->kinds.count; kind++) {
		struct analysis_input input = {};

		if (!device_speaker(entry->running, kind))
			continue;
		for (size_t i = 0; i < count; i++)
			analysis_input_join(&input, kind < inputs[i]->inputs.count ?
							    &inputs[i]->inputs.items[kind] :
							    &none);
		add_run(&call->analyses, (struct reader_id){ entry, kind }, &input);
	}
}

void analyses_start(struct build_call *call)
{
	struct analysis_run *run;

	if (!call->analyses.runs.count || call->step == BUILD_COMPILE ||
	    (call->options && strstr(call->options, "-create-library")))
		return;
	runtime_unlock();
	vector_for_each(run, &call->analyses.runs)
		if (!run->input.obstacle)
			run->running = analysis_start(&run->input);
	runtime_lock();
}

void analyses_wait(struct build_call *call)
{
	struct analysis_run *run;

	runtime_unlock();
	vector_for_each(run, &call->analyses.runs)
		if (run->running)
			run->result = analysis_finish(run->running, &run->input);
	runtime_lock();
}

static const struct analysis_run *run_of(const struct analyses *analyses,
					 const struct program_device *entry, unsigned int kind)
{
	const struct analysis_run *run;
	const struct reader_id *reader;

	vector_for_each(run, &analyses->runs)
		vector_for_each(reader, &run->readers)
			if (reader->entry == entry && reader->kind == kind)
				return run;
	return NULL;
}

static bool have_equal_results(const struct analysis_run *a, const struct analysis_run *b)
{
	size_t a_size, b_size;
	const void *of_a = analysis_bytes(a->result, &a_size);
	const void *of_b = analysis_bytes(b->result, &b_size);

	return a_size == b_size && (!a_size || !memcmp(of_a, of_b, a_size));
}

/* The result on which all kinds of the entry's members agree, or NULL and perhaps why. */
static const struct analysis *agreed_result(const struct analyses *analyses,
					    const struct program_device *entry,
					    const char **obstacle)
{
	const struct analysis_run *first = NULL;

	for (unsigned int kind = 0; kind < entry->device->kinds.count; kind++) {
		const struct analysis_run *run = run_of(analyses, entry, kind);

		if (!run)
			continue;
		first = first ?: run;
		if (run->input.obstacle)
			*obstacle = run->input.obstacle;
		else if (!have_equal_results(first, run))
			*obstacle = "the members' drivers read it differently";
		else
			continue;
		return NULL;
	}
	return first ? first->result : NULL;
}

static void keep_for_link(const struct analyses *analyses, const struct program_device *entry,
			  struct build *build)
{
	for (unsigned int kind = 0; kind < entry->device->kinds.count; kind++) {
		const struct analysis_run *run = run_of(analyses, entry, kind);
		struct analysis_input *kept =
			vector_push(&build->inputs, (struct analysis_input){});

		if (run)
			analysis_input_join(kept, &run->input);
	}
}

/* Once for the process, however many devices and builds have the same to say. */
static void say_once(const struct bytes *line)
{
	static struct table said;
	uint8_t digest[SHA256_SIZE];
	struct sha256 hash;
	uint64_t id;

	sha256_init(&hash);
	sha256_add(&hash, line->data, line->size);
	sha256_finish(&hash, digest);
	memcpy(&id, digest, sizeof(id));
	if (table_get(&said, id))
		return;
	table_add(&said, id, &said);
	log_line("analysis: %s", line->data);
}

static void log_limits(const struct build *build, const char *obstacle)
{
	const char *notes = build->analysis ? analysis_notes(build->analysis) : "";
	const char *first = build->kernels.kernels[0].name;
	struct bytes line = {};

	if (!strncmp(notes, ANALYSIS_REFUSAL, strlen(ANALYSIS_REFUSAL)))
		obstacle = notes + strlen(ANALYSIS_REFUSAL);
	else if (build->analysis)
		obstacle = NULL;
	if (obstacle) {
		bytes_printf(&line,
			     "every argument in the program with kernel %s counts as a whole: %.*s",
			     first, (int)strcspn(obstacle, "\n"), obstacle);
		say_once(&line);
	}
	for (const char *end; !obstacle && (end = strchr(notes, '\n')); notes = end + 1) {
		line.size = 0;
		bytes_printf(&line, "%.*s", (int)(end - notes), notes);
		say_once(&line);
	}
	for (size_t i = 0; !obstacle && i < build->kernels.count; i++) {
		const struct kernel_info *kernel = &build->kernels.kernels[i];

		if (analysis_kernel(build->analysis, kernel->name, kernel->limits.argument_count))
			continue;
		line.size = 0;
		bytes_printf(&line, "every argument of kernel %s counts as a whole: %s",
			     kernel->name,
			     "the analysis has no kernel of that name with those arguments");
		say_once(&line);
	}
	bytes_free(&line);
}

void analyses_deliver(const struct build_call *call, const struct program_device *entry,
		      struct build *build)
{
	const char *obstacle = "its binary holds no analysis";
	const struct analysis *result = agreed_result(&call->analyses, entry, &obstacle);
	size_t size = entry->given.analysis.size;
	const void *stored = entry->given.analysis.data;

	if (build->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
		keep_for_link(&call->analyses, entry, build);
	if (!size)
		stored = analysis_bytes(result, &size);
	build->analysis = analysis_load(stored, size);
	if (is_wanted(call) && build->kernels.count && log_enabled())
		log_limits(build, obstacle);
}

void analyses_free(struct analyses *analyses)
{
	struct analysis_run *run;

	vector_for_each(run, &analyses->runs) {
		analysis_input_free(&run->input);
		analysis_free(run->result);
		vector_free(&run->readers);
	}
	vector_free(&analyses->runs);
}
