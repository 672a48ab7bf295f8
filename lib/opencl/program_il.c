// SPDX-License-Identifier: MIT
/*
 * Programs from SPIR-V. Specialization constants are written into a copy of
 * the module, so neither snuclc nor a driver has to know of them.
 */
#include <stdlib.h>

#include "program/spirv.h"
#include "opencl/program.h"
#include "opencl/targets.h"

#define TRANSLATION_LIMIT_MS 600000

struct translation {
	struct bytes inquiry;
	struct compiler_run *run;
	struct compiler_answer answer;
};

DEFINE_VECTOR(translation_list, struct translation);

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size,
				 cl_int *errcode_ret)
{
	const char *fault = il ? spirv_check(il, size) : "is NULL";
	bool some_device_takes_it = false;
	cl_program program;
	cl_int error;
	API_CALL(il, errcode_ret);

	error = handle_check(context, CONTEXT);
	for (cl_uint i = 0; !error && i < context->device_count; i++)
		some_device_takes_it |= device_takes_spirv(context->devices[i]);
	if (!error && !some_device_takes_it)
		error = refuse(CL_INVALID_OPERATION, "no device of the context takes SPIR-V");
	if (!error && fault)
		error = refuse(CL_INVALID_VALUE, "the module %s", fault);
	if (!error)
		error = check_host_memory(2 * size);
	if (error)
		return created(NULL, error, errcode_ret);
	program = program_create(context, context->device_count, context->devices);
	bytes_append(&program->il, il, size);
	bytes_append(&program->specialized, il, size);
	return created(program, CL_SUCCESS, errcode_ret);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
					  const void *value)
{
	bool some_device_takes_it = false;
	size_t own_size;
	API_CALL(value);

	if (!handle_is(program, PROGRAM))
		return refuse_handle(PROGRAM);
	for (cl_uint i = 0; i < program->device_count; i++)
		some_device_takes_it |= device_takes_spirv(program->devices[i].device);
	if (!some_device_takes_it)
		return refuse(CL_INVALID_OPERATION, "no device of the program takes SPIR-V");
	if (!program->il.size)
		return refuse(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
	own_size = spirv_constant_size(program->il.data, program->il.size, id);
	if (!own_size)
		return refuse(CL_INVALID_SPEC_ID, "the module has no constant %u", id);
	if (!value || size != own_size)
		return refuse(CL_INVALID_VALUE, "constant %u takes %zu bytes", id, own_size);
	spirv_specialize(program->specialized.data, program->specialized.size, id, value);
	return CL_SUCCESS;
}

/*
 * NULL if snuclc has nothing to do. For a driver that takes SPIR-V, it only analyses. DPC++ lets
 * every kernel reach every allocation, which only an analysis takes back.
 */
static const char *target_for(const struct build_call *call, cl_device_id kind)
{
	if (driver_takes_spirv(kind))
		return context_wants_analysis(call->program->context) ||
				       kind->limits.shared_memory ?
			       TARGET_SPIRV :
			       NULL;
	return device_translation(kind);
}

/* The index of the entry's translation, which devices with one target share. */
static size_t ask_for_translation(struct translation_list *translations, const char *target,
				  const struct build_call *call, const struct program_device *entry)
{
	struct translation *known;
	struct bytes inquiry = {};

	put_field(&inquiry, TRANSLATION_MAGIC, strlen(TRANSLATION_MAGIC));
	put_string(&inquiry, target);
	put_string(&inquiry, call->options ? call->options : "");
	put_u64(&inquiry, call_wants_parts(entry));
	bytes_append(&inquiry, entry->modules.data, entry->modules.size);
	vector_for_each(known, translations) {
		if (known->inquiry.size == inquiry.size &&
		    !memcmp(known->inquiry.data, inquiry.data, inquiry.size)) {
			bytes_free(&inquiry);
			return known - translations->items;
		}
	}
	vector_push(translations, (struct translation){ .inquiry = inquiry });
	return translations->count - 1;
}

static void run_translations(struct translation_list *translations)
{
	struct translation *each;

	runtime_unlock();
	vector_for_each(each, translations) {
		struct bytes copy = {};

		bytes_append(&copy, each->inquiry.data, each->inquiry.size);
		each->run = compiler_start(copy, TRANSLATION_LIMIT_MS);
	}
	vector_for_each(each, translations)
		each->answer = compiler_finish(each->run);
	runtime_lock();
}

static void refuse_entry(struct build_call *call, struct program_device *entry, const char *log)
{
	call_begin_entry(call, entry, build_refused(call_failure(call), log));
}

/* What snuclc is asked for one kind of an entry's members. */
struct choice {
	const char *target;
	size_t translation;
};

/* Returns NULL, or the log of a failure. @answer is NULL if snuclc was not asked. */
static const char *take_code(struct program_device *entry, size_t kind, const char *target,
			     const struct compiler_answer *answer)
{
	struct reader modules = reader_of(entry->modules.data, entry->modules.size);
	struct binary binary = {};
	const char *module;
	size_t size;

	if (answer && answer->output.size &&
	    binary_unpack(&binary, answer->output.data, answer->output.size,
			  (const char *const[]){ target, NULL }))
		binary_free(&binary);
	module = take_blob(&modules, &size);
	if (!binary.driver.size && !modules.left &&
	    driver_takes_spirv(entry->device->kinds.items[kind]))
		bytes_append(&binary.driver, module, size);
	entry_add_binary(entry, kind, &binary);
	if (binary.driver.size)
		return NULL;
	if (!answer)
		return "SnuCL: there is no way to run SPIR-V on this device\n";
	return answer->log.size ? answer->log.data : "SnuCL: snuclc's answer is damaged\n";
}

static void start_translated(struct build_call *call, struct program_device *entry,
			     const struct choice *choices, const struct translation *translations)
{
	for (size_t kind = 0; kind < entry->device->kinds.count; kind++) {
		const struct choice *choice = &choices[kind];
		const char *log = take_code(
			entry, kind, choice->target,
			choice->target ? &translations[choice->translation].answer : NULL);

		if (log) {
			refuse_entry(call, entry, log);
			return;
		}
	}
	if (!entry->given.for_parts.size && call_wants_parts(entry))
		entry->why_no_parts = "snuclc cannot rewrite its SPIR-V for parts";
	call_start_given(call, entry, BUILD_EXECUTABLE);
}

void call_start_modules(struct build_call *call)
{
	size_t count = call->entries.count;
	struct program_device **entries = call->entries.items;
	/* A joined device is the only one in its context, so all entries have as many. */
	size_t kinds = entries[0]->device->kinds.count;
	struct choice *choices = must_zalloc(count * kinds * sizeof(*choices));
	struct translation_list translations = {};
	struct translation *each;

	for (size_t i = 0; i < count * kinds; i++) {
		struct program_device *entry = entries[i / kinds];

		if (entry->modules.size)
			choices[i].target = target_for(call, entry->device->kinds.items[i % kinds]);
		if (choices[i].target)
			choices[i].translation =
				ask_for_translation(&translations, choices[i].target, call, entry);
	}
	run_translations(&translations);
	for (size_t i = 0; i < count; i++) {
		if (entries[i]->modules.size)
			start_translated(call, entries[i], &choices[i * kinds], translations.items);
		bytes_free(&entries[i]->modules);
	}
	vector_for_each(each, &translations) {
		bytes_free(&each->inquiry);
		compiler_answer_free(&each->answer);
	}
	vector_free(&translations);
	free(choices);
}

void call_start_il(struct build_call *call)
{
	const struct bytes *module = &call->program->specialized;
	struct program_device **entry;

	vector_for_each(entry, &call->entries) {
		struct bytes *modules = &(*entry)->modules;

		entry_forget_binary(*entry);
		if (call->step == BUILD_COMPILE && driver_takes_spirv((*entry)->device)) {
			call_start_entry(call, *entry,
					 &(struct build_input){ call->step, call->options,
								.binary = module });
			continue;
		}
		put_blob(modules, module->data, module->size);
		if (call->step == BUILD_COMPILE && device_translation((*entry)->device))
			call_begin_entry(
				call, *entry,
				build_of_modules(CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, modules));
	}
	call_start_modules(call);
}

bool call_link_modules(struct build_call *call, struct program_device *entry,
		       struct build *const *inputs, size_t count)
{
	size_t with_modules = 0;

	for (size_t i = 0; i < count; i++)
		with_modules += inputs[i]->modules.size > 0;
	if (!with_modules)
		return false;
	if (with_modules < count) {
		refuse_entry(call, entry, "SnuCL: on this device, SPIR-V links only with SPIR-V\n");
		return true;
	}
	for (size_t i = 0; i < count; i++)
		bytes_append(&entry->modules, inputs[i]->modules.data, inputs[i]->modules.size);
	if (call->options && strstr(call->options, "-create-library"))
		call_begin_entry(call, entry,
				 build_of_modules(CL_PROGRAM_BINARY_TYPE_LIBRARY, &entry->modules));
	return true;
}
