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
	API_CALL();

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
	API_CALL();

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

/* NULL if snuclc has nothing to do. For a driver that takes SPIR-V, it only analyses. */
static const char *target_for(const struct build_call *call, const struct program_device *entry)
{
	if (!entry->modules.size)
		return NULL;
	if (driver_takes_spirv(entry->device))
		return context_has_several_workers(call->program->context) ? TARGET_SPIRV : NULL;
	return device_translation(entry->device);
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

static void start_parts(struct build_call *call, struct program_device *entry)
{
	if (entry->given.for_parts.size)
		call_start_parts(call, entry,
				 &(struct build_input){ BUILD_EXECUTABLE, call->options,
							.binary = &entry->given.for_parts,
							.silent = entry->given.silent });
	else if (call_wants_parts(entry))
		entry->why_no_parts = "snuclc cannot rewrite its SPIR-V for parts";
}

static void start_translated(struct build_call *call, struct program_device *entry,
			     const char *target, const struct compiler_answer *answer)
{
	struct bytes *code = &entry->given.driver;
	struct reader modules = reader_of(entry->modules.data, entry->modules.size);
	const char *module;
	size_t size;

	if (answer && answer->output.size &&
	    binary_unpack(&entry->given, answer->output.data, answer->output.size,
			  (const char *const[]){ target, NULL }))
		binary_free(&entry->given);
	if (!code->size && driver_takes_spirv(entry->device)) {
		module = take_blob(&modules, &size);
		bytes_append(code, module, size);
	}
	start_parts(call, entry);
	if (code->size)
		call_start_entry(call, entry,
				 &(struct build_input){ BUILD_EXECUTABLE, call->options,
							.binary = code,
							.silent = entry->given.silent });
	else if (answer)
		refuse_entry(call, entry,
			     answer->log.size ? answer->log.data :
						"SnuCL: snuclc's answer is damaged\n");
	else
		refuse_entry(call, entry, "SnuCL: there is no way to run SPIR-V on this device\n");
}

void call_start_modules(struct build_call *call)
{
	size_t count = call->entries.count;
	struct program_device **entries = call->entries.items;
	struct choice {
		const char *target;
		size_t translation;
	} *choices = must_zalloc(count * sizeof(*choices));
	struct translation_list translations = {};
	struct translation *each;

	for (size_t i = 0; i < count; i++) {
		choices[i].target = target_for(call, entries[i]);
		if (choices[i].target)
			choices[i].translation = ask_for_translation(
				&translations, choices[i].target, call, entries[i]);
	}
	run_translations(&translations);
	each = translations.items;
	for (size_t i = 0; i < count; i++) {
		if (entries[i]->modules.size)
			start_translated(call, entries[i], choices[i].target,
					 choices[i].target ? &each[choices[i].translation].answer :
							     NULL);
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

		binary_free(&(*entry)->given);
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
