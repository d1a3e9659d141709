package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The kinds of value that flags take.

// count is a whole number from 1 up. It stays 0 unless it is given.
type count int

func (n *count) UnmarshalText(text []byte) error {
	value, err := strconv.ParseInt(string(text), 10, 32)
	if err != nil || value < 1 {
		return fmt.Errorf("the value is %q, want a whole number from 1 to %d", text, math.MaxInt32)
	}
	*n = count(value)
	return nil
}

// megabytes takes the count for so many, and returns bytes.
func (n count) megabytes() int64 { return int64(n) * 1e6 }

// amount is a finite number, and not a negative one.
type amount float64

func (a *amount) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(value >= 0 && value <= math.MaxFloat64) {
		return fmt.Errorf("the value is %q, want a number, 0 or more", text)
	}
	*a = amount(value)
	return nil
}

// size is WIDTHxHEIGHT, or one number for both.
type size struct{ width, height int }

func (s *size) UnmarshalText(text []byte) error {
	first, second, both := strings.Cut(strings.ToLower(string(text)), "x")
	if !both {
		second = first
	}
	width, errWidth := strconv.Atoi(first)
	height, errHeight := strconv.Atoi(second)
	if errWidth != nil || errHeight != nil || min(width, height) < 1 {
		return fmt.Errorf("the size is %q, want WIDTHxHEIGHT, as in 224x224", text)
	}
	*s = size{width, height}
	return nil
}

// share is a number from 0 to 1. A 0 that is given becomes the next number up, since to vision 0 means the default.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(value >= 0 && value <= 1) {
		return fmt.Errorf("the value is %q, want a number from 0 to 1", text)
	}
	*s = share(max(value, math.SmallestNonzeroFloat64))
	return nil
}

// numbers reads whole numbers.
func numbers(fields []string) (all []int, ok bool) {
	for _, field := range fields {
		number, err := strconv.Atoi(field)
		if err != nil {
			return nil, false
		}
		all = append(all, number)
	}
	return all, true
}

// ring is ID=RANK,RANK,...
type ring struct {
	id    int
	ranks []int
}

func (r *ring) UnmarshalText(text []byte) error {
	id, members, _ := strings.Cut(string(text), "=")
	all, ok := numbers(append([]string{id}, strings.Split(members, ",")...))
	if !ok {
		return fmt.Errorf("the value is %q, want an id and its ranks, as in 1=0,2", text)
	}
	*r = ring{all[0], all[1:]}
	return nil
}
