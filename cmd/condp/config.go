package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/samber/lo"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"condp/internal/prose"
	"condp/internal/store"
)

// configure gives a command the flags of its --config file that the command line left out.
func configure(cmd *cobra.Command) error {
	config := cmd.Flags().Lookup("config")
	if config == nil || !config.Changed {
		return nil
	}
	path := config.Value.String()
	if err := store.Check(path); err != nil {
		return err
	}
	text, err := store.Read(cmd.Context(), path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	if err := applyConfig(cmd, string(text)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// replaces has, for a flag on the command line, those of the file that say the same in another way.
var replaces = map[string][]string{
	"horizon": {"until", "from", "given", "folds"}, "until": {"horizon"},
	"given": {"given-until", "horizon", "origins", "step", "planned"}, "given-until": {"given"}, "folds": {"horizon", "origins", "step", "planned"},
}

// applyConfig reads TOML in which a top-level key is for each command that has the flag, and a command's own table overrides those.
// It checks the keys of every command, so that a slip shows before the night on which that command runs.
func applyConfig(cmd *cobra.Command, text string) error {
	var file object
	if _, err := toml.Decode(text, &file); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "toml: "))
	}
	commands := lo.Filter(cmd.Root().Commands(), func(c *cobra.Command, _ int) bool { return c.Flags().Lookup("config") != nil })
	names := lo.Map(commands, func(c *cobra.Command, _ int) string { return c.Name() })
	shared := lo.OmitBy(file, func(key string, value any) bool { return is[object](value) && slices.Contains(names, key) })
	settings, problem := flagsIn(shared, "", names, commands...)
	for _, c := range commands {
		table, _ := file[c.Name()].(object)
		own, err := flagsIn(table, c.Name()+".", nil, c)
		problem = errors.Join(problem, err)
		if c == cmd {
			maps.Copy(settings, own)
		}
	}
	cmd.Flags().Visit(func(given *pflag.Flag) { settings = lo.OmitByKeys(settings, replaces[given.Name]) })
	for _, name := range slices.Sorted(maps.Keys(settings)) { // even after a problem, which --json then reports
		if flag := cmd.Flags().Lookup(name); flag != nil {
			if err := setFlag(flag, settings[name]); err != nil {
				problem = errors.Join(problem, fmt.Errorf("%s %w", name, err))
			}
		}
	}
	return problem
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// flagsIn returns a table's values by their flags' names. It refuses a key that none of the commands has, and may suggest one of the tables.
func flagsIn(table object, prefix string, tables []string, commands ...*cobra.Command) (settings object, err error) {
	var known []string
	for _, c := range commands {
		c.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	}
	known, settings = lo.Without(known, "config", "help"), object{}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		name := strings.ReplaceAll(key, "_", "-")
		switch near := prose.Nearest(key, slices.Concat(known, tables)); {
		case settings[name] != nil:
			err = errors.Join(err, fmt.Errorf("%s%s is given twice", prefix, name))
		case slices.Contains(known, name):
			settings[name] = table[key]
		case slices.Contains(tables, near):
			err = errors.Join(err, fmt.Errorf("unknown key %s; did you mean the table [%s]?", key, near))
		case near != "":
			err = errors.Join(err, fmt.Errorf("unknown key %s%s; did you mean %s?", prefix, key, near))
		default:
			err = errors.Join(err, fmt.Errorf("unknown key %s%s; a key is the name of a flag, without its dashes", prefix, key))
		}
	}
	return settings, err
}

// setFlag leaves a flag that is on the command line as it is. One that takes pairs, such as --set, keeps the file's other keys.
func setFlag(flag *pflag.Flag, value any) error {
	placeholder, _ := pflag.UnquoteUsage(flag)
	takesPairs := strings.Contains(placeholder, "=")
	if flag.Changed && !takesPairs {
		return nil
	}
	words, err := wordsOf(value, takesPairs)
	list, takesList := flag.Value.(pflag.SliceValue)
	switch {
	case err != nil:
		return err
	case takesPairs:
		err = list.Replace(slices.Concat(words, list.GetSlice()))
	case is[bool](value) && flag.Value.Type() != "bool":
		return fmt.Errorf("is %v, but takes a value", value)
	case !is[[]any](value) || flag.Name == "env": // whose columns are one text
		err = flag.Value.Set(strings.Join(words, ","))
	case takesList:
		err = list.Replace(words)
	default:
		return errors.New("is a list, but takes one value")
	}
	if err != nil {
		wanted := map[string]string{"bool": "true or false", "int": "a whole number", "int64": "a whole number", "float64": "a number", "float64Slice": "numbers"}
		return fmt.Errorf("is %s, but must be %s", strings.Join(words, ", "), lo.ValueOr(wanted, flag.Value.Type(), "as on the command line"))
	}
	flag.Changed = true
	return nil
}

// wordsOf spells a TOML value as the command line would. A table becomes pairs of the form key=value, if those are wanted.
func wordsOf(value any, pairs bool) (words []string, err error) {
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			more, err := wordsOf(element, pairs)
			words = append(words, more...)
			if err != nil {
				return nil, err
			}
		}
		return words, nil
	case object:
		if !pairs {
			return nil, errors.New("is a table, but takes a value")
		}
		return pairsOf("", v), nil
	case []object:
		return nil, errors.New("is a list of tables, but takes a value")
	}
	return []string{wordOf(value)}, nil
}

func pairsOf(prefix string, table object) (pairs []string) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if inner, ok := table[key].(object); ok {
			pairs = append(pairs, pairsOf(prefix+key+".", inner)...)
		} else {
			pairs = append(pairs, prefix+key+"="+wordOf(table[key]))
		}
	}
	return pairs
}

// localLayouts has a layout for each location by which the TOML library marks a date or a time that has no offset.
var localLayouts = map[string]string{"date-local": time.DateOnly, "time-local": "15:04:05.999999999", "datetime-local": "2006-01-02T15:04:05.999999999"}

func wordOf(value any) string {
	switch v := value.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		return v.Format(lo.ValueOr(localLayouts, v.Location().String(), time.RFC3339Nano))
	case []any:
		return "[" + strings.Join(lo.Map(v, func(element any, _ int) string {
			return lo.Ternary(is[string](element), strconv.Quote(wordOf(element)), wordOf(element))
		}), ", ") + "]"
	}
	return fmt.Sprint(value)
}
