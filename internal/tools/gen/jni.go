package gen

import (
	"fmt"
	"slices"
	"strings"
)

// A jniFamily is a function of jni.h, for each of some types. TYPE stands for the type in every field.
type jniFamily struct {
	name   string
	types  []string
	text   string
	values []string // lines of the descriptor
}

// The values that many functions share.
const (
	jniEnv     = "env x The calling thread's JNIEnv."
	jniVM      = "vm x The JavaVM."
	jniObject  = "obj x A reference to the object."
	jniClass   = "clazz x A reference to the class."
	jniMethod  = "methodid x Which method."
	jniField   = "fieldid x Which field."
	jniArray   = "array x A reference to the array."
	jniString  = "str x A reference to the string."
	jniIsCopy  = "iscopy x Where to say whether a copy was made, or 0."
	jniMode    = "mode d 0 writes back and frees, 1 only writes back, 2 only frees."
	jniStart   = "start d The first index."
	jniCount   = "len d How many."
	jniIndex   = "index d Which element."
	jniEnvOut  = "penv x Where to store the JNIEnv."
	jniName    = "member s Its name."
	jniSig     = "sig s Its type signature."
	jniStatus  = "ret d 0, or a negative code if it failed."
	jniTruth   = "ret d 1 if so, else 0."
	jniLocal   = "ret x A local reference, or 0."
	jniNothing = "ret v"
	// These two depend on the type.
	jniValue  = "value"
	jniResult = "ret"
)

var (
	jniPrimitives = []string{"Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double"}
	jniFieldTypes = append([]string{"Object"}, jniPrimitives...)
	jniCallTypes  = append(slices.Clone(jniFieldTypes), "Void")
)

// jniOne returns a single function that takes a JNIEnv before the given values.
func jniOne(name, text string, values ...string) jniFamily {
	return jniEach(name, []string{""}, text, values...)
}

func jniEach(name string, types []string, text string, values ...string) jniFamily {
	return jniFamily{name, types, text, append([]string{jniEnv}, values...)}
}

func jniInvocation(name, text string, values ...string) jniFamily {
	return jniFamily{name, []string{""}, text, values}
}

// jniForms adds the two other ways to pass a method's arguments. No probe carries those.
func jniForms(f jniFamily) []jniFamily {
	list, array := f, f
	list.name, list.text = f.name+"V", f.text+" Its arguments are in a va_list."
	array.name, array.text = f.name+"A", f.text+" Its arguments are in an array."
	return []jniFamily{f, list, array}
}

var jniTable = slices.Concat(
	[]jniFamily{
		jniOne("GetVersion", "Asks which version of the JNI this is.", "ret x The major version in the high 16 bits, the minor in the low."),
		jniOne("DefineClass", "Loads a class from the bytes of a class file.", "classname s Its name, with slashes.",
			"loader x A reference to its loader.", "buf x The bytes.", jniCount, jniLocal),
		jniOne("FindClass", "Looks a class up, and loads it if need be.", "classname s Its name, with slashes.", jniLocal),
		jniOne("FromReflectedMethod", "Turns a Method or a Constructor into an ID.", "method x A reference to it.", "ret x The ID."),
		jniOne("FromReflectedField", "Turns a Field into an ID.", "field x A reference to it.", "ret x The ID."),
		jniOne("ToReflectedMethod", "Turns an ID into a Method or a Constructor.", jniClass, jniMethod, "isstatic d 1 for a static method.", jniLocal),
		jniOne("ToReflectedField", "Turns an ID into a Field.", jniClass, jniField, "isstatic d 1 for a static field.", jniLocal),
		jniOne("GetSuperclass", "Asks which class a class extends.", jniClass, jniLocal),
		jniOne("IsAssignableFrom", "Asks whether one class can be cast to another.", "sub x The class to cast.", "sup x The class to cast it to.", jniTruth),
		jniOne("Throw", "Makes an existing Throwable the pending exception.", jniObject, jniStatus),
		jniOne("ThrowNew", "Makes a new Throwable the pending exception.", jniClass, "msg s Its message.", jniStatus),
		jniOne("ExceptionOccurred", "Asks for the pending exception.", jniLocal),
		jniOne("ExceptionCheck", "Asks whether an exception is pending.", jniTruth),
		jniOne("ExceptionDescribe", "Writes the pending exception to stderr, and drops it.", jniNothing),
		jniOne("ExceptionClear", "Drops the pending exception.", jniNothing),
		jniOne("FatalError", "Ends the process, and so never returns.", "msg s Why."),
		jniOne("PushLocalFrame", "Opens a scope for local references.", "capacity d How many it must hold.", jniStatus),
		jniOne("PopLocalFrame", "Closes a scope of local references.", "result x The one reference to keep, or 0.", jniLocal),
		jniOne("EnsureLocalCapacity", "Reserves room for local references.", "capacity d How many.", jniStatus),
		jniEach("NewTYPERef", []string{"Local", "Global", "WeakGlobal"}, "Makes a TYPE reference.", jniObject, "ret x The new reference, or 0."),
		jniEach("DeleteTYPERef", []string{"Local", "Global", "WeakGlobal"}, "Gives up a TYPE reference.", "ref x The reference.", jniNothing),
		jniOne("GetObjectRefType", "Asks what kind a reference is.", jniObject, "ret d 0 invalid, 1 local, 2 global, 3 weak global."),
		jniOne("IsSameObject", "Asks whether two references lead to one object.", "obj1 x One reference.", "obj2 x The other.", jniTruth),
		jniOne("AllocObject", "Makes an object, and runs no constructor.", jniClass, jniLocal),
		jniOne("GetObjectClass", "Asks for an object's class.", jniObject, jniLocal),
		jniOne("IsInstanceOf", "Asks whether an object can be cast to a class.", jniObject, jniClass, jniTruth),
		jniOne("GetMethodID", "Looks up an instance method.", jniClass, jniName, jniSig, "ret x The ID, or 0."),
		jniOne("GetStaticMethodID", "Looks up a static method.", jniClass, jniName, jniSig, "ret x The ID, or 0."),
		jniOne("GetFieldID", "Looks up an instance field.", jniClass, jniName, jniSig, "ret x The ID, or 0."),
		jniOne("GetStaticFieldID", "Looks up a static field.", jniClass, jniName, jniSig, "ret x The ID, or 0."),
	},
	jniForms(jniOne("NewObject", "Makes an object, and runs a constructor.", jniClass, jniMethod, jniLocal)),
	jniForms(jniEach("CallTYPEMethod", jniCallTypes, "Runs an object's TYPE method.", jniObject, jniMethod, jniResult)),
	jniForms(jniEach("CallNonvirtualTYPEMethod", jniCallTypes, "Runs an object's TYPE method as one class defines it.", jniObject, jniClass, jniMethod, jniResult)),
	jniForms(jniEach("CallStaticTYPEMethod", jniCallTypes, "Runs a static TYPE method.", jniClass, jniMethod, jniResult)),
	[]jniFamily{
		jniEach("GetTYPEField", jniFieldTypes, "Reads an object's TYPE field.", jniObject, jniField, jniResult),
		jniEach("SetTYPEField", jniFieldTypes, "Writes an object's TYPE field.", jniObject, jniField, jniValue, jniNothing),
		jniEach("GetStaticTYPEField", jniFieldTypes, "Reads a static TYPE field.", jniClass, jniField, jniResult),
		jniEach("SetStaticTYPEField", jniFieldTypes, "Writes a static TYPE field.", jniClass, jniField, jniValue, jniNothing),

		jniOne("NewString", "Makes a string from UTF-16.", "chars x The code units.", jniCount, jniLocal),
		jniOne("NewStringUTF", "Makes a string from modified UTF-8.", "utf s The text.", jniLocal),
		jniOne("GetStringLength", "Measures a string in UTF-16.", jniString, "ret d The code units."),
		jniOne("GetStringUTFLength", "Measures a string in modified UTF-8.", jniString, "ret d The bytes."),
		jniOne("GetStringChars", "Borrows a string as UTF-16.", jniString, jniIsCopy, "ret x The code units, or 0."),
		jniOne("ReleaseStringChars", "Ends the loan of GetStringChars.", jniString, "chars x What was borrowed.", jniNothing),
		jniOne("GetStringUTFChars", "Borrows a string as modified UTF-8.", jniString, jniIsCopy, "ret s The text."),
		jniOne("ReleaseStringUTFChars", "Ends the loan of GetStringUTFChars.", jniString, "utf s What was borrowed.", jniNothing),
		jniOne("GetStringCritical", "Borrows a string as UTF-16, and may hold up the collector.", jniString, jniIsCopy, "ret x The code units, or 0."),
		jniOne("ReleaseStringCritical", "Ends the loan of GetStringCritical.", jniString, "chars x What was borrowed.", jniNothing),
		jniOne("GetStringRegion", "Copies part of a string out as UTF-16.", jniString, jniStart, jniCount, "buf x Where to.", jniNothing),
		jniOne("GetStringUTFRegion", "Copies part of a string out as modified UTF-8.", jniString, jniStart, jniCount, "buf x Where to.", jniNothing),

		jniOne("GetArrayLength", "Measures an array.", jniArray, "ret d The elements."),
		jniOne("NewObjectArray", "Makes an array of objects.", jniCount, jniClass, "init x What every element starts as.", jniLocal),
		jniOne("GetObjectArrayElement", "Reads from an array of objects.", jniArray, jniIndex, jniLocal),
		jniOne("SetObjectArrayElement", "Writes to an array of objects.", jniArray, jniIndex, "value x The reference to store.", jniNothing),
		jniEach("NewTYPEArray", jniPrimitives, "Makes an array of TYPE.", jniCount, jniLocal),
		jniEach("GetTYPEArrayElements", jniPrimitives, "Borrows an array of TYPE.", jniArray, jniIsCopy, "ret x The elements, or 0."),
		jniEach("ReleaseTYPEArrayElements", jniPrimitives, "Ends the loan of an array of TYPE.", jniArray, "elems x What was borrowed.", jniMode, jniNothing),
		jniEach("GetTYPEArrayRegion", jniPrimitives, "Copies out of an array of TYPE.", jniArray, jniStart, jniCount, "buf x Where to.", jniNothing),
		jniEach("SetTYPEArrayRegion", jniPrimitives, "Copies into an array of TYPE.", jniArray, jniStart, jniCount, "buf x Where from.", jniNothing),
		jniOne("GetPrimitiveArrayCritical", "Borrows an array, and may hold up the collector.", jniArray, jniIsCopy, "ret x The elements, or 0."),
		jniOne("ReleasePrimitiveArrayCritical", "Ends the loan of GetPrimitiveArrayCritical.", jniArray, "elems x What was borrowed.", jniMode, jniNothing),

		jniOne("RegisterNatives", "Binds native methods to C functions.", jniClass, "methods x An array of JNINativeMethod.", "nmethods d Its length.", jniStatus),
		jniOne("UnregisterNatives", "Unbinds all native methods of a class.", jniClass, jniStatus),
		jniOne("MonitorEnter", "Locks an object, as synchronized does.", jniObject, jniStatus),
		jniOne("MonitorExit", "Unlocks an object.", jniObject, jniStatus),
		jniOne("GetJavaVM", "Asks which VM a thread belongs to.", "pvm x Where to store the JavaVM.", jniStatus),
		jniOne("NewDirectByteBuffer", "Wraps native memory in a ByteBuffer.", "address x Where it starts.", "capacity d Its size in bytes.", jniLocal),
		jniOne("GetDirectBufferAddress", "Asks where a direct buffer lies.", "buf x A reference to the buffer.", "ret x The address, or 0."),
		jniOne("GetDirectBufferCapacity", "Measures a direct buffer.", "buf x A reference to the buffer.", "ret d The elements, or -1."),

		jniInvocation("GetDefaultJavaVMInitArgs", "Asks whether a version of the JNI is supported.", "args x A JavaVMInitArgs with the version.", jniStatus),
		jniInvocation("CreateJavaVM", "Starts a VM.", "pvm x Where to store the JavaVM.", jniEnvOut, "args x A JavaVMInitArgs with the options.", jniStatus),
		jniInvocation("GetCreatedJavaVMs", "Lists the VMs of the process.", "buf x Where to.", "len d How many fit there.", "nvms x Where to store their number.", jniStatus),
		jniInvocation("DestroyJavaVM", "Waits for the other threads that are not daemons, and stops the VM.", jniVM, jniStatus),
		jniInvocation("AttachCurrentThread", "Makes a native thread a Java thread.", jniVM, jniEnvOut, "args x A JavaVMAttachArgs, or 0.", jniStatus),
		jniInvocation("AttachCurrentThreadAsDaemon", "Makes a native thread a Java daemon.", jniVM, jniEnvOut, "args x A JavaVMAttachArgs, or 0.", jniStatus),
		jniInvocation("DetachCurrentThread", "Makes a Java thread a native one again.", jniVM, jniStatus),
		jniInvocation("GetEnv", "Asks for the calling thread's JNIEnv.", jniVM, jniEnvOut, "version x The version of the JNI that it needs.", jniStatus),
	},
)

// jniDescriptor describes HotSpot's JNI probes, for farside probes.
func jniDescriptor() string {
	var out strings.Builder
	fmt.Fprintf(&out, descriptorNotice, "The JNI probes of JDK 17's libjvm.so, whose provider is hotspot_jni. They carry no float or double.")
	for _, f := range jniTable {
		for _, t := range f.types {
			word := strings.Replace(strings.ToLower(t), "weak", "weak ", 1)
			fmt.Fprintf(&out, "\n%s %s\n", strings.Replace(f.name, "TYPE", t, 1), strings.Replace(f.text, "TYPE", word, 1))
			for _, value := range f.values {
				if line := jniLine(value, t); line != "" {
					out.WriteString(line + "\n")
				}
			}
		}
	}
	return out.String()
}

// jniLine returns a value's line for a type, or nothing if the probe leaves it out.
func jniLine(value, t string) string {
	isCarried := t != "Float" && t != "Double" && t != "Void"
	switch {
	case value != jniValue && value != jniResult:
		return value
	case t == "Object":
		return value + " x A reference, or 0."
	case isCarried:
		return value + " d The " + strings.ToLower(t) + "."
	case value == jniResult:
		return jniNothing
	}
	return ""
}
