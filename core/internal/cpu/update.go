package cpu

import "github.com/pir/pir/internal/driver"

// updateTask runs the copy of a patch on the part of the result that starts at its position.
type updateTask struct {
	driver.Task
	step *driver.Update
}

func (d *Backend) prepareUpdate(step *driver.Update) (driver.Task, error) {
	patch, err := d.prepareCopy(&step.Patch)
	return updateTask{patch, step}, err
}

// Overwrites implements [driver.Overwriter].
func (t updateTask) Overwrites() (driver.Buffer, []driver.Buffer) {
	if s := t.step; s.X != s.Patch.From.Buffer {
		return s.Patch.To.Buffer, []driver.Buffer{s.X}
	}
	return driver.None, nil
}

// Run implements [driver.Task].
func (t updateTask) Run(frame *driver.Frame) error {
	s, end := t.step, buffer[int64](frame, t.step.End)
	first, count, err := s.Range(buffer[int64](frame, s.Start)[0], end[0])
	if err != nil {
		return err
	}
	if s.Appends {
		end[0] = int64(first + count)
	}
	name := s.Patch.To.Buffer
	out, x := frame.Memory[name], frame.Memory[s.X]
	if len(out) == 0 {
		return nil
	}
	if &out[0] != &x[0] {
		copy(out, x)
	}
	for at := first; at < first+count && err == nil; at += s.Count {
		frame.Memory[name] = out[at*s.Stride*s.Patch.DType.Size():]
		err = t.Task.Run(frame)
	}
	frame.Memory[name] = out
	return err
}
